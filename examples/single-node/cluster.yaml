# yaml-language-server: $schema=../../schemas/inventory.schema.json
# One host, whose address is a DHCP reservation.
apiVersion: okdiso/v1
name: edge
baseDomain: example.com
platform: none
sshKeys: {file: ../example.pub}

networks:
  lan: {cidr: 192.168.20.0/24, gateway: 192.168.20.1, dhcp: true}

hosts:
  - name: edge-1
    rootDevice: {serial: S4EVNX0R100201}
    macs: "52:54:00:aa:20:11"
    ips: 192.168.20.11
