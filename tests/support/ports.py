import random
import socket

# Below the ranges from which Linux and macOS give ports to outgoing connections.
PORTS = range(12_000, 32_000)

_reservations = []
_random = random.SystemRandom()


def free_port():
    """Return a free TCP port that no other call will return, in any process, while this one lives."""
    for port in _random.sample(PORTS, 200):
        # Holding the UDP port of the same number is the reservation: all can see it, and it leaves TCP free.
        reservation = socket.socket(type=socket.SOCK_DGRAM)
        try:
            reservation.bind(("127.0.0.1", port))
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
        except OSError:
            reservation.close()
        else:
            _reservations.append(reservation)
            return port
    raise RuntimeError(f"Found no free port in {PORTS}")
