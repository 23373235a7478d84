"""Findings on a page, each with its one-click fix."""

from collections.abc import Sequence

import streamlit as st

from schedlab.design.findings import Finding
from schedlab.ui import fields, text

_ICONS = {"error": ":red[:material/error:]", "warning": ":orange[:material/warning:]", "info": ":blue[:material/info:]"}
_MOST = 20


def show(findings: Sequence[Finding], key: str) -> None:
    for index, finding in enumerate(findings[:_MOST]):
        with st.container(border=True, gap="xsmall"):
            place = "" if finding.schedule else f"{finding.place}: "
            st.markdown(f"{_ICONS[finding.severity]} **{finding.code}** · {text.plain(place + finding.message)}")
            if finding.fix:
                label = text.plain(finding.fix.label)
                fields.action(label, finding.fix.apply, f"{key}.fix.{index}", icon=":material/build:")
    if len(findings) > _MOST:
        st.caption(f"And {len(findings) - _MOST} more, which `schedlab check` lists.")
