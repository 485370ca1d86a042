# A site: Slurm's image, with sshd and an ordinary account that may use sudo.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
    openssh-server sudo nftables && rm -rf /var/lib/apt/lists/*
RUN echo 'alice ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/alice && usermod -p '*' alice \
    && mkdir -p /run/sshd && install -d -o alice /shared \
    && su alice -c 'ssh-keygen -q -N "" -t ed25519 -f ~/.ssh/id_ed25519 && cp ~/.ssh/id_ed25519.pub ~/.ssh/authorized_keys' \
    && echo 'StrictHostKeyChecking accept-new' >>/etc/ssh/ssh_config \
    && echo 'echo "Welcome, and mind the banner."' >/etc/ssh/sshrc
ENTRYPOINT ["sh", "-c", "/usr/sbin/sshd && exec sh /opt/cluster/start.sh \"$@\"", "sh"]
