"""Count recent events per network address. Addresses live in memory only, as salted hashes."""

import threading
import time
from collections import Counter, deque
from hashlib import blake2b
from ipaddress import IPv6Address, ip_address
from secrets import token_bytes


class Throttle:
    def __init__(self, seconds: float) -> None:
        self._seconds, self._salt, self._lock = seconds, token_bytes(16), threading.Lock()
        self._events: deque[tuple[float, bytes]] = deque()
        self._counts: Counter[bytes] = Counter()

    def recent(self, address: str | None) -> int:
        with self._lock:
            while self._events and self._events[0][0] < time.monotonic() - self._seconds:
                _, key = self._events.popleft()
                self._counts[key] -= 1
                if not self._counts[key]:
                    del self._counts[key]
            return self._counts[self._key(address)]

    def add(self, address: str | None) -> None:
        with self._lock:
            self._events.append((time.monotonic(), key := self._key(address)))
            self._counts[key] += 1

    def _key(self, address: str | None) -> bytes:
        try:
            parsed = ip_address(address or "")
        except ValueError:
            return b""
        if isinstance(parsed, IPv6Address):  # One subscriber has a whole /64.
            parsed = parsed.ipv4_mapped or parsed
        return blake2b(parsed.packed[:8], key=self._salt, digest_size=8).digest()
