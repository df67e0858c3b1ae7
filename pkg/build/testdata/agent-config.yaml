apiVersion: v1beta1
rendezvousIP: 192.0.2.11
hosts:
  - hostname: one
    role: master
    rootDeviceHints: {wwn: "0x5000c500a1b2c3d4"}
    interfaces: [{name: eno1, macAddress: "52:54:00:00:00:11"}]
    networkConfig:
      interfaces:
        - name: eno1
          type: ethernet
          state: up
          ipv4: {enabled: true, address: [{ip: 192.0.2.11, prefix-length: 24}]}
