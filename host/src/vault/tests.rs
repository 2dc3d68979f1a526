use std::fs;

use tabwarden_shared::Code;
use tempfile::TempDir;

use super::*;

const SHOP: &str = "https://shop.test";
/// The key of the examples in RFC 6238.
const SEED: &str = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ";

fn passphrase() -> Secret {
    "correct horse".into()
}

fn login(name: &str, totp: &str) -> Credential {
    let login =
        Login { origin: SHOP.into(), username: "ada".into(), password: "tr0ub4dor&3".into(), totp: totp.into() };
    Credential { name: name.into(), item: Item::Login(login) }
}

fn card() -> Credential {
    let card = Card {
        number: "4242 4242 4242 4242".into(),
        code: "737".into(),
        expiry: "4/2031".into(),
        holder: "A L".into(),
    };
    Credential { name: "visa".into(), item: Item::Card(card) }.checked().unwrap()
}

fn add(vault: &Vault, credential: Credential) -> Result<()> {
    vault.update(|all| {
        all.push(credential);
        Ok(())
    })
}

fn stocked() -> (TempDir, Vault) {
    let home = TempDir::new().unwrap();
    let vault = Vault::new(home.path().join("vault.json"));
    assert_eq!((vault.state(), vault.list()), (VaultState::Empty, Ok(vec![])));
    vault.create(Some(&passphrase())).unwrap();
    add(&vault, login("shop", SEED)).unwrap();
    add(&vault, card()).unwrap();
    (home, vault)
}

fn fill(all: &[Credential], reference: &str, field: Option<FieldKind>, origin: &str) -> Result<String, Code> {
    let filling = filling::choose(all, reference, field, origin, jiff::Timestamp::from_second(59).unwrap());
    filling.map(|filling| filling.value.expose_secret().to_owned()).map_err(|error| error.code)
}

#[test]
fn the_field_decides_the_part() {
    use FieldKind::{CardCode, CardNumber, NewPassword, OneTimeCode, Password, Sealed};
    let all = [login("shop", SEED), card(), login("a.test/ada", ""), login("a.test/bob", ""), login("b.test/ada", "")];
    for (reference, field, expected) in [
        ("shop", None, Ok("ada")),
        ("Shop", Some(Password), Ok("tr0ub4dor&3")),
        ("shop:password", Some(NewPassword), Ok("tr0ub4dor&3")),
        ("shop", Some(OneTimeCode), Ok("287082")),
        ("shop:password", None, Err(Code::ElementUnsuitable)),
        ("shop:password", Some(Sealed), Err(Code::ElementUnsuitable)),
        ("shop:totp", Some(Password), Err(Code::ElementUnsuitable)),
        ("shop", Some(CardNumber), Err(Code::ElementUnsuitable)),
        ("visa", Some(CardNumber), Ok("4242424242424242")),
        ("visa", Some(CardCode), Ok("737")),
        ("visa:expiry", None, Ok("04/31")),
        ("visa:year", None, Ok("2031")),
        ("visa:number", None, Err(Code::ElementUnsuitable)),
        ("visa", None, Err(Code::CredentialAmbiguous)),
        ("a.test", None, Err(Code::CredentialAmbiguous)),
        ("b.test", None, Ok("ada")),
        ("b.test:totp", Some(OneTimeCode), Err(Code::CredentialNotFound)),
        ("sho", None, Err(Code::CredentialNotFound)),
    ] {
        assert_eq!(fill(&all, reference, field, SHOP), expected.map(str::to_owned), "{reference} into {field:?}");
    }
}

#[test]
fn a_login_fills_only_its_exact_origin() {
    for origin in
        ["http://shop.test", "https://shop.test:444", "https://www.shop.test", "https://shop.test.a.test", "null", ""]
    {
        assert_eq!(fill(&[login("shop", "")], "shop", None, origin), Err(Code::CredentialNotBound), "{origin}");
    }
}

#[test]
fn authenticator_keys_are_read_as_sites_write_them() {
    for (key, expected) in [
        ("gezd gnbv gy3t qojq gezd gnbv gy3t qojq".to_owned(), "287082"),
        (format!("otpauth://totp/A:b:c?secret={SEED}&issuer=Other&digits=8"), "94287082"),
        (format!("otpauth://totp/x?secret={SEED}GEZDGNBVGY3TQOJQGEZA====&algorithm=sha256&digits=8"), "46119246"),
    ] {
        let all = [login("shop", &key).checked().unwrap()];
        assert_eq!(fill(&all, "shop", Some(FieldKind::OneTimeCode), SHOP).unwrap(), expected);
    }
    assert!(login("short", "JBSWY3DPEHPK3PXP").checked().is_ok());
    for key in ["not a key!", "otpauth://hotp/x?secret=JBSWY3DP", "otpauth://totp/x?secret=JBSWY3DP&period=0"] {
        assert!(login("shop", key).checked().is_err(), "{key}");
    }
}

#[test]
fn a_lock_stops_fills_but_not_masks() {
    let (_home, vault) = stocked();
    vault.lock();
    assert_eq!(vault.state(), VaultState::Locked);
    assert_eq!(vault.filling("no such", None, SHOP).unwrap_err().code, Code::VaultLocked);
    assert_eq!(add(&vault, card()).unwrap_err().code, Code::VaultLocked);
    let (generation, known) = vault.known_secrets();
    let known: Vec<_> = known.iter().map(ExposeSecret::expose_secret).collect();
    assert_eq!(known, ["tr0ub4dor&3", &SEED.to_lowercase(), SEED, "4242424242424242"]);
    vault.unlock(Some(&passphrase())).unwrap();
    assert_eq!((vault.list().unwrap().len(), vault.generation()), (2, generation));
}

#[test]
fn a_wrong_passphrase_changes_nothing() {
    let (_home, first) = stocked();
    let stored = fs::read_to_string(&first.file).unwrap();
    assert!(!stored.contains("tr0ub4dor") && !stored.contains("shop.test"));
    let vault = Vault::new(first.file.clone());
    assert_eq!(vault.unlock(Some(&"wrong horse".into())).unwrap_err().message, "wrong passphrase");
    assert!(vault.create(Some(&passphrase())).is_err());
    assert_eq!((vault.state(), fs::read_to_string(&vault.file).unwrap()), (VaultState::Locked, stored));
}

#[test]
fn damage_is_named_and_never_written_over() {
    let (_home, vault) = stocked();
    let whole = fs::read(&vault.file).unwrap();
    let flipped = (0..whole.len()).step_by(7).map(|index| {
        let mut changed = whole.clone();
        changed[index] ^= 1;
        changed
    });
    for damaged in flipped.chain([Vec::new(), whole[..99].to_vec()]) {
        fs::write(&vault.file, &damaged).unwrap();
        assert_eq!(vault.state(), VaultState::Damaged);
        assert_eq!(add(&vault, card()).unwrap_err().code, Code::VaultError);
        assert_eq!(vault.create(Some(&passphrase())).unwrap_err().code, Code::VaultError);
        assert_eq!(fs::read(&vault.file).unwrap(), damaged);
    }
}

#[test]
fn two_writers_lose_nothing() {
    let (_home, first) = stocked();
    let second = Vault::new(first.file.clone());
    second.unlock(Some(&passphrase())).unwrap();
    std::thread::scope(|scope| {
        for (writer, vault) in [&first, &second].into_iter().enumerate() {
            scope.spawn(move || (0..8).for_each(|turn| add(vault, login(&format!("{writer}-{turn}"), "")).unwrap()));
        }
    });
    assert_eq!(first.list().unwrap().len(), 18);
}
