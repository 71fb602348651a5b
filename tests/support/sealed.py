"""Run with the arguments of `zwitscher up`: a station whose Python reaches only its own ports."""

import sys
import weakref

from zwitscher_cli.main import main

REFUSED = "Refused to reach"


def seal(own_ports):
    bound = weakref.WeakSet()  # paho wakes its thread through a port of its own

    def is_own(address):
        own = [("127.0.0.1", port) for port in own_ports]
        return address in own + [each.getsockname() for each in bound if each.fileno() >= 0]

    def refuse_others(event, arguments):
        if event == "socket.bind":
            bound.add(arguments[0])
        elif event in {"socket.connect", "socket.sendto"}:
            check(arguments[1])
        elif event in {"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"}:
            check(arguments[:2])

    def check(address):
        if not is_own(address):
            print(REFUSED, address, file=sys.stderr, flush=True)
            raise PermissionError(REFUSED)

    sys.addaudithook(refuse_others)  # the services are forked, and inherit it


if __name__ == "__main__":
    seal([int(sys.argv[sys.argv.index(option) + 1]) for option in ("--port", "--mqtt-port")])
    main()
