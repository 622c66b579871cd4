"""The guard as a pure function. Nothing here resolves or dials."""

from ipaddress import ip_address, ip_network

import pytest

from duely_outbound.guard import Guard, Refused

V4 = """0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 168.63.129.16/32 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24
192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/4 240.0.0.0/4"""
V6 = """::/128 ::1/128 ::/96 64:ff9b:1::/48 100::/64 2001::/32 2001:2::/48 2001:10::/28 2001:20::/28 2001:db8::/32
2002::/16 3fff::/20 5f00::/16 fc00::/7 fe80::/10 fec0::/10 ff00::/8"""
NEIGHBOURS = """1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 169.253.255.255
169.255.0.0 172.15.255.255 172.32.0.0 192.167.255.255 192.169.0.0 198.17.255.255 198.20.0.0 223.255.255.255
2001:200:: 2001:db9:: 2003:: 2a00::1 ::ffff:11.0.0.1 64:ff9b::11.0.0.1"""


def samples(cidr):
    network = ip_network(cidr)
    return network[0], network[network.num_addresses // 2], network[-1]


def url_of(host):
    return f"http://[{host}]/" if ":" in host else f"http://{host}/"


def in_ipv6(v4):
    six_to_four = ip_address(0x2002 << 112 | int(v4) << 80 | 1)
    return [*(f"{prefix}{v4}" for prefix in ("::ffff:", "::ffff:0:", "::", "64:ff9b::")), str(six_to_four)]


def odd_spellings(v4):
    a, b, c, d = v4.packed
    wide = str(v4).translate({ord("0") + digit: 0xFF10 + digit for digit in range(10)})
    numbers = [str(int(v4)), hex(int(v4)), hex(int(v4)).upper(), f"0{int(v4):o}"]
    short = [f"{a}.{int(v4) & 0xFFFFFF}", f"{a}.{b}.{c * 256 + d}"]
    parts = [f"0{a:o}.{b}.{c}.{d}", f"{a}.{b}.{c}.{d:#x}", f"{a:04}.{b}.{c}.{d}", f"%3{str(v4)[0]}{str(v4)[1:]}"]
    return [*numbers, *short, *parts, wide, str(v4).replace(".", "。"), f"{v4}.", f"{int(v4)}."]


@pytest.mark.parametrize("cidr", [*V4.split(), *V6.split()])
def test_a_range_that_is_not_public_is_refused_in_every_form(cidr):
    for address in samples(cidr):
        for form in [str(address), *(in_ipv6(address) if address.version == 4 else [address.exploded.upper()])]:
            with pytest.raises(Refused, match="not a public address"):
                Guard().check_url(url_of(form))
            with pytest.raises(Refused, match=r"shop\.test is not a public address"):
                Guard().check_address("shop.test", form)
        for form in odd_spellings(address) if address.version == 4 else []:
            with pytest.raises(Refused):
                Guard().check_url(url_of(form))


def test_the_public_neighbours_of_those_ranges_pass():
    for address in NEIGHBOURS.split():
        assert ip_address(Guard().check_url(url_of(address)).host) == ip_address(address)


@pytest.mark.parametrize(
    "url",
    [
        "",
        "shop.test/pay",
        "file:///pay",
        "ftp://shop.test/",
        "http:///pay",
        "http://shop.test:0/",
        "http://shop.test:65536/",
        "http://user:word@shop.test/",
        "http://shop.test\\@127.0.0.1/",
        "http://shop.test/\r\nHost: other",
        "http://[2a00::1%25eth0]/",
        "http://shop.test/" + "a" * 2000,
    ],
    ids=lambda url: url[:40],
)
def test_a_url_that_is_not_plain_http_is_refused(url):
    with pytest.raises(Refused):
        Guard().check_url(url)


def test_the_allow_list_opens_only_what_it_names():
    guard = Guard(["10.1.0.0/16", "Shop.Internal"])
    for host, address in (("a.test", "10.1.2.3"), ("a.test", "::ffff:10.1.2.3"), ("shop.internal.", "192.168.0.1")):
        guard.check_address(host, address)
    for host, address in (("a.test", "10.2.0.0"), ("a.test", "64:ff9b::10.1.2.3"), ("a.shop.internal", "192.168.0.1")):
        with pytest.raises(Refused):
            guard.check_address(host, address)


@pytest.mark.parametrize("entry", ["10.0.0.0/33", "*.internal", "http://shop", "127.1"])
def test_a_mistyped_allow_list_is_an_error(entry):
    with pytest.raises(ValueError, match="neither a CIDR nor a host name"):
        Guard([entry])
