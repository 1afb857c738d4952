"""A page's words and commands, read without a browser."""

import html
import re


def _extract_section(page, section):
    return (
        re.search(rf'id="{section}".*?</(section|header)>', page, re.DOTALL)[0] if section else page
    )


def extract_text(page, section=None):
    text = re.sub(r"</?(code|bdi|b|i|a)\b[^>]*>", "", _extract_section(page, section))
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", text)).split())


def extract_pre_blocks(page, section=None, css_class="command"):
    blocks = re.findall(
        f'<pre class="{css_class}">(.*?)</pre>', _extract_section(page, section), re.DOTALL
    )
    return [html.unescape(re.sub("<[^>]*>", "", block)) for block in blocks]
