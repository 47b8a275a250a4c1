"""Whose certificates a model call trusts, and that its connection is kept alive."""

import socket
import ssl
import subprocess
import sys

import httpx
import pytest

from swarm_dao_cli.host.models.connections import _client, posting
from swarm_dao_core.errors import ModelError
from tests.support.model_server import ModelServer


@pytest.fixture
def certificate(tmp_path, monkeypatch):
    """Of a model server that signed it itself."""
    key, made = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = (
        "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=m -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(["openssl", *request.split(), "-keyout", key, "-out", made], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(made, key)
    server = ModelServer(["Yes"])
    server.socket = context.wrap_socket(server.socket, server_side=True)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url.replace("http:", "https:"))
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    _client.cache_clear()
    with server:
        yield made
    _client.cache_clear()


def test_an_untrusted_certificate_gets_advice_that_works(certificate, ask, monkeypatch):
    with pytest.raises(ModelError, match=r"is not trusted.* SSL_CERT_FILE"):
        ask("openai/m")

    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    _client.cache_clear()
    assert ask("openai/m").text == "Yes"


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the system's store is not a file")
def test_the_systems_store_is_trusted_unless_the_user_named_another(certificate, ask, monkeypatch, tmp_path):
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: ssl.DefaultVerifyPaths(*[None] * 6))
    monkeypatch.setattr("truststore._openssl._CA_FILE_CANDIDATES", [str(certificate)])
    assert ask("openai/m").text == "Yes"

    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    with pytest.raises(ModelError, match="is not trusted"):
        ask("openai/m")


def test_a_waiting_connection_is_probed(server):
    with posting(httpx.URL(server.url), "{}", {}, 10, lambda: None) as response:
        connection = response.extensions["network_stream"].get_extra_info("socket")
        assert connection.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL) == 60
