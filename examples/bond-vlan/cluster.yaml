# yaml-language-server: $schema=../../schemas/inventory.schema.json
# An LACP bond that carries the machine network and a storage network as VLANs.
apiVersion: okdiso/v1
name: bonded
baseDomain: example.com
platform: baremetal
apiVIPs: 192.168.40.5
ingressVIPs: 192.168.40.6
dns: 192.168.40.2
sshKeys: {file: ../example.pub}

networks:
  lan: {cidr: 192.168.40.0/24, gateway: 192.168.40.1, mtu: 1500, machine: true}
  storage: {cidr: 10.40.0.0/24, mtu: 9000}

groups:
  masters:
    role: master
    links:
      bond0: {bond: {mode: 802.3ad, ports: [eno1, eno2], options: {miimon: 100}}}
      vlan40: {vlan: {id: 40, parent: bond0}, network: lan}
      vlan41: {vlan: {id: 41, parent: bond0}, network: storage}

hosts:
  - name: master-1
    group: masters
    rootDevice: {wwn: 0x5000c500a1b24011}
    macs: {eno1: "52:54:00:aa:40:11", eno2: "52:54:00:bb:40:11"}
    ips: {lan: 192.168.40.11, storage: 10.40.0.11}
  - name: master-2
    group: masters
    rootDevice: {wwn: 0x5000c500a1b24012}
    macs: {eno1: "52:54:00:aa:40:12", eno2: "52:54:00:bb:40:12"}
    ips: {lan: 192.168.40.12, storage: 10.40.0.12}
  - name: master-3
    group: masters
    rootDevice: {wwn: 0x5000c500a1b24013}
    macs: {eno1: "52:54:00:aa:40:13", eno2: "52:54:00:bb:40:13"}
    ips: {lan: 192.168.40.13, storage: 10.40.0.13}
