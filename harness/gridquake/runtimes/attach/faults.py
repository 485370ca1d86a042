"""The scripts that inject faults on a real host. Each script changes only the host that it runs on."""

from gridquake.runtimes.protocol import ADMIN, Call

# ssh, NFS and Lustre stay open: they carry our own commands and the witnesses' records.
_DROP = """set -e
ips=$(for peer; do getent ahostsv4 "$peer"; done | awk '$1 !~ /^127\\./ { print $1 }' | sort -u | paste -sd,)
spared="{ 22, $SSH_PORT, 2049, 988 }"
nft -f - <<END
table ip $TABLE {
    chain input {
        type filter hook input priority 0
        tcp dport $spared accept
        tcp sport $spared accept
        ip saddr { $ips } drop
    }
    chain output {
        type filter hook output priority 0
        tcp dport $spared accept
        tcp sport $spared accept
        ip daddr { $ips } counter drop
    }
}
END
timeout 0.2 bash -c ": </dev/tcp/${ips%%,*}/9" || true
"""
# Add the table first, so that the delete succeeds even if the fault never created its table.
_UNDROP = 'nft add table ip "$TABLE" && nft delete table ip "$TABLE"'


def drop(host: str, table: str, peers: list[str], ssh_port: str) -> Call:
    return Call(host, _DROP, {"TABLE": table, "SSH_PORT": ssh_port}, ADMIN, peers)


def is_dropping(host: str, table: str) -> Call:
    return Call(host, "nft list table ip \"$TABLE\" | grep -q 'packets [1-9]'", {"TABLE": table}, ADMIN)


def undrop(host: str, table: str) -> Call:
    return Call(host, _UNDROP, {"TABLE": table}, ADMIN)


def kill(host: str, pid: int) -> Call:
    return Call(host, f"kill -KILL {pid}", user=ADMIN)
