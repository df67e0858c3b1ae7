# yaml-language-server: $schema=../../schemas/inventory.schema.json
# The hosts stay in the lab's spreadsheet.
apiVersion: okdiso/v1
name: sheet
baseDomain: example.com
platform: baremetal
apiVIPs: 192.168.70.5
ingressVIPs: 192.168.70.6
dns: 192.168.70.2
sshKeys: {file: ../example.pub}

networks:
  lan: {cidr: 192.168.70.0/24, gateway: 192.168.70.1, machine: true}
  storage: {cidr: 10.70.0.0/24, mtu: 9000}

groups:
  masters:
    role: master
  workers:
    role: worker
    links:
      eno1: {network: lan}
      eno2: {network: storage}

hostsFile: hosts.csv
