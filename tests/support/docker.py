import functools
from contextlib import closing


@functools.cache
def docker_answers():
    import docker  # Slow to import, and most tests start no server.

    try:
        with closing(docker.from_env(timeout=5)) as client:
            return client.ping()
    except (docker.errors.DockerException, OSError):
        return False
