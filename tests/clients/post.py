"""Posts each line of stdin to an address with urllib, and prints each reply on a line."""

import sys
import urllib.request

for body in sys.stdin.buffer:
    with urllib.request.urlopen(sys.argv[1], body) as reply:
        print(reply.read().decode())
