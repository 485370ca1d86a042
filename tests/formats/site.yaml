format: 1
ssh: me@login.example.org
ssh_options: [-p, 2222]
prelude: module load toy
shared_folder: /scratch/me
account: physics
partition: debug
wall_time: 20m
poll_every: 5s
max_jobs: 30
dedicated: true
hosts: {master: head, agent: [node-a, node-b]}
hop: ssh
sudo: sudo -n
allow: {faults: [node-a], admin: [node-a, node-b]}
restart: {toy: systemctl start toy}
