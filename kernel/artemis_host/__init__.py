"""The kernel of ARTEMIS Host: only the rules that no plugin may switch off."""

from artemis_host.host import Host
from artemis_host.user import user_disabled, user_home

__all__ = ["Host", "user_disabled", "user_home"]
