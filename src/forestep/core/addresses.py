"""Telling this machine's addresses from others."""

import ipaddress


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def skips_proxy(host: str) -> bool:
    """Check whether a host must be reached directly, since a proxy would take it for itself.

    `0.0.0.0` is what servers print when they listen everywhere.
    """
    return is_loopback(host) or host == "0.0.0.0"
