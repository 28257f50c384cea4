"""The kernel of ARTEMIS Host: only the rules that no plugin may switch off."""

from artemis_host.host import Host

__all__ = ["Host"]
