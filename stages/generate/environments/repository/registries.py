"""The user's settings for package registries and certificates. Only setup gets the logins in them."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from worthit.spec.agents.configuration import File, Files
from worthit.spec.credentials import VARIABLE, credentials_in, spans_in
from worthit.spec.secrets import in_variable
from worthit.stages.generate.environments.repository.files import text_of

# By their place in a home, each with the variable that can name another file.
_IN_THE_HOME = {
    ".npmrc": "NPM_CONFIG_USERCONFIG",
    ".config/pip/pip.conf": "PIP_CONFIG_FILE",
    ".config/uv/uv.toml": "UV_CONFIG_FILE",
    ".config/go/env": "GOENV",
    **dict.fromkeys((".pip/pip.conf", ".yarnrc", ".yarnrc.yml", ".config/pnpm/rc", ".bunfig.toml", ".gemrc"), ""),
    **dict.fromkeys((".cargo/config.toml", ".cargo/config", ".m2/settings.xml", ".condarc"), ""),
}
_OF_THE_SYSTEM = ("/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/etc/npmrc", "/etc/uv/uv.toml", "/etc/gemrc")
_VARIABLES = re.compile(
    r"(PIP|UV)_((EXTRA_|DEFAULT_)?INDEX(_URL|_STRATEGY|_\w+_(USERNAME|PASSWORD))?|FIND_LINKS|NO_INDEX|CONSTRAINT)"
    r"|PIP_(CERT|TRUSTED_HOST|PROXY|RETRIES|(DEFAULT_)?TIMEOUT|DISABLE_PIP_VERSION_CHECK)|UV_(NATIVE_TLS|INSECURE_HOST)"
    r"|(?i:NPM_CONFIG_(REGISTRY|CAFILE|STRICT_SSL))|YARN_(NPM_)?REGISTRY(_SERVER)?|COREPACK_NPM_REGISTRY"
    r"|GO(PROXY|PRIVATE|SUMDB|NOPROXY|NOSUMDB|INSECURE)|CARGO_(HTTP_CAINFO|REGISTRIES_\w+_INDEX)"
    r"|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|NODE_EXTRA_CA_CERTS|GIT_SSL_CAINFO|NIX_SSL_CERT_FILE"
)
# These would send an install or a cache to a place that trials share, or that the sandbox forgets.
_PLACES = re.compile(
    r"^[ \t]*(prefix|user|target|target-dir|cache|(cache|store|global)[-_]?(dir|folder)|GO(PATH|BIN|CACHE|MODCACHE))"
    r"[ \t]*[=:\"].*$|<localRepository>.*?</localRepository>",
    re.MULTILINE | re.IGNORECASE,
)
_LOGIN = re.compile(
    r"^[^=\n<]*?(?:_auth|auth_?token|authIdent|\btoken|password|secret)\"?[ \t]*[=: ](?P<value>.*)$"
    r"|<(?P<tag>[\w.-]*(?:password|passphrase|token|secret|key)|value)>(?P<text>[^<]*)</(?P=tag)>"
    r"|(?<=://)[^/\s]+@|/t/(?P<conda>[\w-]{8,})(?=/)",
    re.MULTILINE | re.IGNORECASE,
)
_FILE_SETTING = re.compile(
    r"^[ \t]*(?:\w*cert|ca-?file|cainfo|ssl_verify|[\w-]*index-url|find-links|constraint)"
    r"[ \t]*[=:](.*(?:\n[ \t]+\S+$)*)",
    re.MULTILINE | re.IGNORECASE,
)
_PATH = re.compile(r"(?:(?<=file://)|(?<![^\s\"'=]))/[^\s\"',]+")


@dataclass(frozen=True)
class Registries:
    texts: dict[str, str]
    """By their place in the home."""
    system: dict[Path, str]
    variables: dict[str, str]
    referred: dict[str, str]
    """The variables that the files use, as in `_authToken=${NPM_TOKEN}`."""

    @classmethod
    def read(cls) -> Self:
        files = {name: os.getenv(variable) or Path.home() / name for name, variable in _IN_THE_HOME.items()}
        texts = {name: _PLACES.sub("", text) for name, file in files.items() if (text := text_of(Path(file)))}
        system = {Path(name): text for name in _OF_THE_SYSTEM if (text := text_of(Path(name)))}
        variables = {name: value for name, value in os.environ.items() if _VARIABLES.fullmatch(name)}
        used = {name for text in texts.values() for name in VARIABLE.findall(text)} & os.environ.keys()
        return cls(texts, system, variables, {name: os.environ[name] for name in used})

    def home(self, *, with_logins: bool) -> Files:
        texts = {name: text if with_logins else _without_logins(text) for name, text in self.texts.items()}
        return {name: File(text.encode()) for name, text in texts.items()}

    def environment(self, *, with_logins: bool) -> dict[str, str]:
        if with_logins:
            return self.referred | self.variables
        used = {name for text in self.texts.values() for name in VARIABLE.findall(_without_logins(text))}
        variables = {name: value for name, value in self.referred.items() if name in used} | self.variables
        bare = {name: _without_logins(value) for name, value in variables.items()}
        return {name: value for name, value in bare.items() if not in_variable(name, value)}

    def readable(self, *, with_logins: bool) -> Iterator[Path]:
        """The system's settings, and the certificates and local indexes that any settings name."""
        yield from (path for path, text in self.system.items() if with_logins or _without_logins(text) == text)
        values = [
            value for text in (*self.texts.values(), *self.system.values()) for value in _FILE_SETTING.findall(text)
        ]
        yield from (Path(path) for value in (*values, *self.variables.values()) for path in _PATH.findall(value))

    def secrets(self) -> Iterator[str]:
        public = self.environment(with_logins=False)
        yield from (value for name, value in self.referred.items() if name not in public)
        yield from (secret for variable in self.variables.items() for secret in in_variable(*variable))
        for text in (*self.texts.values(), *self.system.values()):
            yield from credentials_in(text)
            yield from (
                (login["value"] or login["text"] or login["conda"] or "").strip(" =\"'")
                for login in _LOGIN.finditer(text)
            )


def _without_logins(text: str) -> str:
    text = _LOGIN.sub("", text)
    for start, end in reversed(spans_in(text)):
        text = text[:start] + text[end:]
    return text
