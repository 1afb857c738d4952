"""RE2 patterns of the values to mask. If two match at one position, the first listed applies."""

_WORD = r"[\wÀ-ÖØ-öø-ɏ\x{300}-\x{4FF}\x{1E00}-\x{1EFF}]"
"""A word character of Latin, Greek or Cyrillic, by ranges that compile faster than `\\pL`."""
_INNER = rf"(?:{_WORD}|[-.~%+@$*{{}}])"
_FINAL = rf"(?:{_WORD}|[*}}])"
"""The characters that may end a value, so that the sentence keeps its final punctuation."""
_BRACKETED = rf"\({_INNER}*\)|\[\w*\]"
_URL_REST = rf"(?:{_INNER}|[/?#=&:;,!'|]|{_BRACKETED})*(?:{_FINAL}|[-/=#]|{_BRACKETED})"
_AFTER_HOST = rf"(?::\d+)?(?:/(?:{_URL_REST})?|[?#]\w{_URL_REST}|\b)"
_HOST = rf"{_WORD}(?:{_WORD}|[-.]{_WORD})*"
_DOMAINS = r"(?:com?|org|net|edu|gov|ac)\.[a-z]{2}|com|org|net|edu|gov|info|io|de|fr|eu|ch|cn|jp|ru"
_EXTENSIONS = (
    "txt|log|cfg|conf|ini|json|toml|ya?ml|xml|html?|css|js|py|sh|bat|exe|dll|sys|msi|dmg|apk|jar|"
    "deb|rpm|iso|zip|rar|7z|gz|tar|pdf|docx?|xlsx?|pptx?|od[tspgb]|csv|tsv|rtf|png|jpe?g|gif|svg|"
    "bmp|tiff?|mp[34]|avi|mov|mkv|wav|dat|tmp|bak|db|sql|php|md|cpp"
)
_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_HEX = "[0-9A-Fa-f]{1,4}"
_DAY, _YEAR = r"(?:[12]\d|3[01]|0?[1-9])", r"(?:19|20)\d\d"
_DIRECTORY = rf"{_INNER}+(?: [A-Z(](?:{_INNER}|\))*){{0,3}}"
"""Between backslashes, a name may continue with words that start with a capital: Program Files."""
_WINDOWS_PATH = rf"(?:\\{_DIRECTORY})*\\(?:{_INNER}*{_FINAL})?"
_ATTRIBUTE = r"""\s+[\w:.-]+\s*=\s*(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+)"""
_FLAGS = r"(?:\s+[a-z-]+)*"
"""Attributes without a value. A tag with these alone would look like `a <b and c> d`."""
_PRINTF = r"%(?:\d+\$|\(\w+\))?[-+#0]?(?:\d*|\*)(?:\.(?:\d+|\*))?(?:hh?|ll?|[jztL])?"
"""A printf format without its final letter. In text such as 50%ige, that letter must end a word."""

MASK_PATTERNS = {
    "email": rf"{_WORD}(?:{_WORD}|[-.+%]|'{_WORD})*@{_HOST}\.[A-Za-z]{{2,}}\b",
    "url": (
        rf"\b(?i:(?:https?|s?ftp|file|s3a?|smb|ssh)://|www\.){_URL_REST}"
        rf"|(?:{_HOST}\.(?:{_DOMAINS})|\blocalhost:\d+){_AFTER_HOST}"
        rf"|{_HOST}\.[a-z]{{2}}/\w{_URL_REST}"
    ),
    "ip": (
        rf"\b{_OCTET}(?:\.{_OCTET}){{3}}{_AFTER_HOST}|\b{_HEX}(?::{_HEX}){{7}}\b"
        rf"|\b[0-9A-Fa-f]{{4}}(?::{_HEX})*::{_HEX}(?::{_HEX})*\b"
    ),
    "date": (
        rf"\b{_YEAR}[-/.]{_DAY}[-/.]{_DAY}(?:T[\d:]+(?:\.\d+)?(?:Z|[-+][\d:]+)?)?\b"
        rf"|\b{_DAY}[-/.]{_DAY}[-/.]{_YEAR}\b|\b{_DAY}/{_DAY}/\d\d\b|\b[0-3]\d\.0\d\.\d\d\b"
    ),
    "version": (
        r"\b(?:[vV]\d+(?:\.\d+)+|\d+\.\d\d?(?:\.\d+)+|\d+\.\d+\.\d\d?)"
        r"(?:[a-z]\d*|-?(?:alpha|beta|rc|dev|SNAPSHOT)(?:\.?\d+)?|-\d+(?:-[a-z]+)?)?\b"
    ),
    "registry_key": rf"\b(?:HKEY_[A-Z_]+|HK(?:LM|CU|CR|CC|U):?){_WINDOWS_PATH}",
    "path": (
        rf"(?:\b[A-Za-z]:|%\w+%|\\\\{_HOST}){_WINDOWS_PATH}"
        rf"|(?:\b[A-Z]:|\B(?:~|\.\.?|/\w{_INNER}*))(?:/{_INNER}+)*/{_INNER}*{_FINAL}/?"
        rf"|(?:{_HOST}[/\\])*{_HOST}\.(?:{_EXTENSIONS})\b"
    ),
    "placeholder": (
        r"%[A-Za-z_]{4,}%\B|%#@\w+@|%(?:\d+\$)?\d*<PRI\w+>|%\d+![\w.#*-]+!|%\[\d+\][a-z]"
        rf"|%[A-Z_]{{3,}}(?:%|\b)|\B%'\d*l*[diuf]\b|{_PRINTF}[sdifuxXc]\b|\B{_PRINTF}[A-Za-z]|%%"
        r"|%(?:\d+\$)?@|\B%L?\d\b"
        r"|\{\{ ?[\w.]+ ?\}\}|[$%]?\{[\w.]*(?:[:!,][\w.,<>^%+-]+)?\}|\$\(\w+\)|\$[A-Z][A-Z_\d]+\b"
        r"|\{\{[^{}]{1,80}\}\}|\{ ?\$[\w-]+ ?\}|\{\w+, ?(?:number|date|time)\b[^{}]{0,40}\}"
        r"|\{\d+:[^{}]{1,40}\}|\b__[A-Za-z]\w*__\b|&nbsp;"
    ),
    "tag": (
        rf"</?[A-Za-z][\w:.-]*(?:(?:{_FLAGS}{_ATTRIBUTE})+{_FLAGS})?\s*/?>|</?\d+/?>"
        r"|\[/?(?:b|i|u|url|img|code|quote)(?:=[^\s\[\]]*)?\]"
    ),
    "emoticon": r"\B[:;]-?(?:\)+\B|\(+\B|D+\b|[pP]+\b)|:-\)+|\B\^_*\^\B",
}
