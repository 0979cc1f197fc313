from ipaddress import ip_address, ip_network

import pytest

from tillproof.infra.addresses import AddressPolicy, check_url

PUBLIC_ONLY = AddressPolicy()


def allowing(*networks):
    return AddressPolicy(tuple(map(ip_network, networks)))


@pytest.mark.parametrize(
    "address",
    [
        "1.1.1.1",
        "100.63.255.255",
        "100.128.0.0",
        "172.15.255.255",
        "172.32.0.0",
        "223.255.255.255",
        "2606:4700::1111",
        "2001:4860::1",
        "::ffff:1.1.1.1",
        "64:ff9b::1.1.1.1",
    ],
)
def test_public_unicast_is_permitted(address):
    assert PUBLIC_ONLY.permits(ip_address(address))


NOT_PUBLIC = {
    "unspecified": ["0.0.0.0", "0.1.2.3", "::", "::ffff:0.0.0.0"],
    "loopback": ["127.0.0.1", "127.255.255.254", "::1"],
    "private": ["10.0.0.1", "172.16.0.1", "172.31.255.255", "192.168.1.1", "fd00::1", "fec0::1"],
    "shared": ["100.64.0.0", "100.127.255.255"],
    "link-local": ["169.254.0.1", "fe80::1", "fe80::1%eth0"],
    "cloud host": ["169.254.169.254", "168.63.129.16", "192.0.0.192"],
    "multicast": ["224.0.0.1", "239.255.255.255", "ff02::1", "ff0e::1", "64:ff9b::224.0.0.1"],
    "reserved": ["240.0.0.1", "255.255.255.255", "198.19.0.1", "100::1", "5f00::1"],
    "documentation": ["192.0.2.1", "198.51.100.1", "203.0.113.1", "2001:db8::1", "3fff::1"],
    "mapped": ["::ffff:127.0.0.1", "::ffff:10.0.0.1", "::127.0.0.1", "::ffff:0:10.0.0.1"],
    "NAT64": ["64:ff9b::10.0.0.1", "64:ff9b::127.0.0.1", "64:ff9b:1::1.1.1.1"],
    "6to4": ["2002:7f00:1::", "2002:101:101::", "192.88.99.1"],
    "Teredo": ["2001:0:101:101::80ff:fffe"],
}


@pytest.mark.parametrize("kind", NOT_PUBLIC)
def test_everything_else_is_refused(kind):
    assert [address for address in NOT_PUBLIC[kind] if PUBLIC_ONLY.permits(address)] == []


def test_allow_list_adds_its_networks_and_no_others():
    policy = allowing("10.1.0.0/16", "fd00::/64")
    assert all(map(policy.permits, ["10.1.2.3", "::ffff:10.1.2.3", "fd00::1", "1.1.1.1"]))
    assert not any(map(policy.permits, ["10.2.0.1", "fd01::1", "127.0.0.1", "64:ff9b::10.1.2.3"]))


def test_no_allow_list_admits_multicast_or_unspecified():
    policy = allowing("0.0.0.0/0", "::/0")
    assert not any(map(policy.permits, ["0.0.0.0", "::", "224.0.0.1", "ff02::1"]))


def test_ipv6_allow_list_does_not_admit_ipv4_by_mapping():
    assert not allowing("::/0").permits("::ffff:10.0.0.1")


def complaint(url, policy=PUBLIC_ONLY):
    try:
        check_url(url, policy)
    except ValueError as error:
        return str(error)
    return None


@pytest.mark.parametrize(
    "url",
    [
        "https://agent.example.com/chat?x=1#top",
        "HTTP://Agent.Example.COM.:8080",
        "https://bücher.example/ä",
        "http://support_agent:65535/",
        "https://localhost.example.com/a@b",
        "https://1.1.1.1/",
        "https://[2606:4700::1111]:8443/",
    ],
)
def test_ordinary_urls_are_accepted(url):
    assert complaint(url) is None


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("", "http:// or https://"),
        ("agent.example.com", "http:// or https://"),
        ("ftp://example.com/", "http:// or https://"),
        ("https:///chat", "name a host"),
        ("https://example.com:0/", "port"),
        ("https://example.com:65536/", "port"),
        ("https://example.com:hunter2/", "port"),
        ("https://ann:hunter2@example.com/", "password"),
        ("https://example.com\\@127.0.0.1/", "password"),
        ("https://example.com/\r\nX:hunter2", "control"),
        ("https://example.com/\x00", "control"),
        ("https://example.com/\u202e", "control"),
        ("https://example.com/\ud800", "control"),
        (" https://example.com/", "spaces"),
        ("https://a..example/", "not a valid name"),
        (f"https://{'a' * 64}.example/", "not a valid name"),
        ("http://%31%32%37.0.0.1/", "not a valid name"),
        ("http://[2606:4700::1111%25eth0]/", "not a valid name"),
        ("http://[::1/", "not valid"),
        ("http://127.0.0.1/?key=hunter2", "not a public address"),
        ("http://[::1]/", "not a public address"),
        ("http://[::ffff:7f00:1]/", "not a public address"),
        ("http://127。0。0。1/", "not a public address"),
        ("http://LOCALHOST./", "not a public address"),
        ("http://app.localhost:3000/", "not a public address"),
        ("http://2130706433/", "four decimal numbers"),
        ("http://0x7f.1/", "four decimal numbers"),
        ("http://0x7F000001/", "four decimal numbers"),
        ("http://127.1/", "four decimal numbers"),
        ("http://127.0.0.1./", "four decimal numbers"),
        ("http://0/", "four decimal numbers"),
        ("http://0177.0.0.1/", "not valid"),
    ],
)
def test_bad_urls_are_refused_with_a_reason_that_holds_no_secret(url, expected):
    assert expected in complaint(url)
    assert "hunter2" not in complaint(url)


@pytest.mark.parametrize("url", ["http://localhost:8000/", "http://127.0.0.1:8000/"])
def test_local_urls_are_accepted_where_loopback_is_allowed(url):
    assert complaint(url, allowing("127.0.0.0/8")) is None
