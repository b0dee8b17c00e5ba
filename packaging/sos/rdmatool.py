# SPDX-License-Identifier: MIT
"""A plugin for 'sos report', which must be in sos's directory of plugins."""

from sos.report.plugins import DebianPlugin, IndependentPlugin, Plugin


# On Debian, sos 4.0 loads no plugin that is only an IndependentPlugin.
class Rdmatool(Plugin, IndependentPlugin, DebianPlugin):
    """Saves a capture for 'rdmatool --from', and what 'doctor' finds.

    Both cover every network namespace, so they include pods' devices.
    """

    short_desc = "RDMA devices, their resources and who holds them"
    plugin_name = "rdmatool"
    profiles = ("hardware", "network")
    files = ("/sys/class/infiniband",)

    def setup(self) -> None:
        self.add_cmd_output(
            "rdmatool --all-netns doctor", suggest_filename="doctor"
        )
        # The cleaner would change some of a capture's addresses, and miss the
        # same ones in its GIDs and netlink messages.
        if self.commons["cmdlineopts"].clean:
            return
        # With a size limit, sos would store only the end of a large capture.
        self.add_cmd_output(
            "rdmatool --all-netns capture -",
            suggest_filename="host.capture",
            stderr=False,
            binary=True,
            sizelimit=0,
        )
