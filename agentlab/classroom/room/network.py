"""Find the address that learners should type. Nothing is sent to find it."""

import ipaddress
import socket

import psutil

# Containers, virtual machines and VPNs have addresses too, which a classroom cannot reach.
_VIRTUAL = (
    *("br-", "bridge", "docker", "tailscale", "tap", "tun", "utun", "vbox", "veth", "virbr"),
    *("virtualbox", "vmnet", "vmware", "wg", "zt"),
)


def lan_addresses() -> list[str]:
    """Return this computer's IPv4 addresses on its networks, with the likeliest first."""
    up = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    found = [
        (name.lower().startswith(_VIRTUAL), ipaddress.IPv4Address(each.address))
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if name in up and each.family == socket.AF_INET
    ]
    found.sort(key=lambda pair: (pair[0], pair[1].is_link_local))
    return [str(address) for _, address in found if not address.is_loopback]
