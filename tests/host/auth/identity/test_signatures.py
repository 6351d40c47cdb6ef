"""Keys, proofs and signed requests, without a gateway."""

import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from host.auth.identity import proofs, requests
from host.auth.identity.keys import Keys
from host.auth.identity.requests import Signature
from host.base.errors import Forbidden, Invalid

KEY, OTHER = Ed25519PrivateKey.from_private_bytes(bytes(32)), Ed25519PrivateKey.generate()
DID = "did:key:z6MkiTBz1ymuepAQ4HEHYSF1H8quG5GLVVQR3djdX3mDooWp"
NOW = 1_800_000_000
REQUEST = {"prompt": "修复 it", "timeout_s": 60, "gates": ["make test"]}

# The test vector for eddsa-jcs-2022 in the W3C's "Data Integrity EdDSA Cryptosuites v1.0".
W3C_KEY = "z6MkrJVnaZkeFzdQyMZu1cgjg7k1pZZ6pvBQ7XJPt4swbTQ2"
W3C_CONTEXT = ["https://www.w3.org/ns/credentials/v2", "https://www.w3.org/ns/credentials/examples/v2"]
W3C_VECTOR = {
    "@context": W3C_CONTEXT,
    "id": "urn:uuid:58172aac-d8ba-11ed-83dd-0b3aef56cc33",
    "type": ["VerifiableCredential", "AlumniCredential"],
    "name": "Alumni Credential",
    "description": "A minimum viable example of an Alumni Credential.",
    "issuer": "https://vc.example/issuers/5678",
    "validFrom": "2023-01-01T00:00:00Z",
    "credentialSubject": {"id": "did:example:abcdefgh", "alumniOf": "The School of Examples"},
    "proof": {
        "type": "DataIntegrityProof",
        "cryptosuite": "eddsa-jcs-2022",
        "created": "2023-02-24T23:36:38Z",
        "verificationMethod": f"did:key:{W3C_KEY}#{W3C_KEY}",
        "proofPurpose": "assertionMethod",
        "@context": W3C_CONTEXT,
        "proofValue": "z2HnFSSPPBzR36zdDgK8PbEHeXbR56YF24jwMpt3R1eHXQzJDMWS93FCzpvJpwTWd3GAVFuUfjoJdcnTMuVor51aX",
    },
}


def pem(key, encryption=None):
    encryption = encryption or serialization.NoEncryption()
    return key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption)


def test_dids_and_proofs_agree_with_the_published_vectors():
    assert proofs.did_of(KEY) == DID
    assert proofs.signer(W3C_VECTOR) == f"did:key:{W3C_KEY}"
    with pytest.raises(Invalid, match="its signature is wrong"):
        proofs.signer(W3C_VECTOR | {"name": "Alumni credential"})


@pytest.mark.parametrize("did", ["", DID[:-1], DID + "\n", DID.replace("6Mki", "6Mk1"), "did:cid:bagaaiera"])
def test_what_is_no_ed25519_did_is_named_so(did):
    with pytest.raises(Invalid, match="is no Ed25519 did:key"):
        proofs.public_key(did)


def test_signed_request_tells_its_signer_however_its_json_was_spelt():
    signed = requests.sign(REQUEST, KEY, NOW, "n")
    respelt = dict(reversed(signed.items())) | {"timeout_s": 60.0, "agent": None}
    assert requests.check(respelt, NOW + 299) == Signature(DID, "n")
    assert requests.check(REQUEST, NOW) is requests.check(REQUEST | {"auth": None}, NOW) is None


def with_auth(**changes):
    return lambda signed: signed | {"auth": signed["auth"] | changes}


def with_proof(**changes):
    return lambda signed: with_auth(proof=signed["auth"]["proof"] | changes)(signed)


def signed_again(key, **changes):
    def forge(signed):
        auth = {name: value for name, value in signed["auth"].items() if name != "proof"}
        return signed | {"auth": proofs.sign(auth | changes, key, NOW)}

    return forge


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda signed: signed | {"prompt": "other"}, "changed after signing"),
        (lambda signed: signed | {"cwd": "/"}, "changed after signing"),
        (lambda signed: signed | {"gates": None}, "changed after signing"),
        (lambda signed: signed | {"timeout_s": float("nan")}, "no canonical form"),
        (lambda signed: signed | {"\ud800": 1}, "no canonical form"),
        (lambda signed: signed | {"auth": "me"}, "no object"),
        (lambda signed: signed | {"auth": {}}, "nobody signed it"),
        (lambda signed: signed | {"auth": {"issuer": DID}}, "nobody signed it"),
        (lambda _: requests.sign(REQUEST, KEY, NOW - 301), "within 300 s"),
        (lambda _: requests.sign(REQUEST, KEY, NOW + 301), "within 300 s"),
        (with_auth(nonce="fresh"), "signature is wrong"),
        (with_proof(created="2027-01-15T08:00:01Z"), "signature is wrong"),
        (with_proof(proofValue="z" + "1" * 64), "signature is wrong"),
        (with_proof(proofValue="z" + "2" * 10**6), "signature is wrong"),
        (with_proof(proofValue=None), "signature is wrong"),
        (with_proof(cryptosuite="none"), "of another kind"),
        (with_proof(verificationMethod="did:cid:bagaaiera#key-1"), "no Ed25519 did:key"),
        (signed_again(OTHER), "not its `issuer`"),
        (signed_again(KEY, type="AndonReceipt"), "type: Input should be 'AndonRequest'"),
        (signed_again(KEY, nonce="n" * 201), "nonce: .* at most 200"),
    ],
)
def test_request_with_a_bad_signature_is_refused_with_the_cause(spoil, complaint):
    with pytest.raises(Forbidden, match=f"auth: .*{complaint}.*gateway identity sign"):
        requests.check(spoil(requests.sign(REQUEST, KEY, NOW)), NOW)


def test_each_name_gets_one_private_lasting_key_inside_the_folder(tmp_path):
    names = ["claude", "team/alice", "../..", "team%2Falice", "团" * 64 + "/a", "团" * 64 + "/b"]
    with ThreadPoolExecutor(4) as pool:
        seen = list(pool.map(lambda _: [Keys(tmp_path / "keys").did(name) for name in names], range(4)))
    assert all(dids == seen[0] for dids in seen) and len(set(seen[0])) == len(names)
    modes = sorted(stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*"))
    assert modes == [0o600] * len(names) + [0o700]
    listed = {item["agent"]: item["did"] for item in Keys(tmp_path / "keys").listed()}
    assert [listed[name] for name in names[:4]] == seen[0][:4]


def test_owners_own_key_is_used_even_as_windows_saves_it(tmp_path):
    (tmp_path / "a.pem").write_bytes(pem(KEY).decode().replace("\n", "\r\n").encode("utf-8-sig"))
    assert Keys(tmp_path).did("a") == DID


@pytest.mark.parametrize(
    "content",
    [b"", pem(ec.generate_private_key(ec.SECP256R1())), pem(KEY, serialization.BestAvailableEncryption(b"secret"))],
    ids=["empty", "another curve", "encrypted"],
)
def test_unusable_key_is_named_and_never_replaced(tmp_path, content):
    (tmp_path / "a.pem").write_bytes(content)
    with pytest.raises(Invalid, match=r"a\.pem holds no unencrypted Ed25519 key"):
        Keys(tmp_path).of("a")
    assert (tmp_path / "a.pem").read_bytes() == content
