apiVersion: v1
metadata: {name: lab}
baseDomain: example.com
controlPlane: {replicas: 1}
compute: [{name: worker, replicas: 0}]
networking:
  machineNetwork: [{cidr: 192.0.2.0/24}]
platform: {none: {}}
pullSecret: '{"auths":{"registry.example.com":{"auth":"bWU6aHVudGVyMg=="}}}'
sshKey: |
  ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA one
  ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAB two
