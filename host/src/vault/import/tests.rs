use proptest::prelude::*;

use super::*;

const CHROME: &str =
    "name,url,username,password,note\nShop,https://shop.test/login?a=1,ada,\" p,;\"\"ü\",\"two\nlines\"\n";

fn import(export: impl AsRef<[u8]>) -> (Vec<Credential>, Imported) {
    let mut stored = Vec::new();
    let imported = Export::read(export.as_ref()).unwrap().merge_into(&mut stored, false);
    (stored, imported)
}

fn shop(password: &str, totp: &str) -> Vec<Credential> {
    let login = Login {
        origin: "https://shop.test".into(),
        username: "ada".into(),
        password: password.into(),
        totp: totp.into(),
    };
    vec![Credential { name: "shop.test/ada".into(), item: Item::Login(login) }]
}

#[test]
fn each_manager_s_export_is_read() {
    let firefox = "\"url\",\"username\",\"password\",\"httpRealm\",\"formActionOrigin\",\"guid\"\r\n\
                   \"https://shop.test\",\"ada\",\"pw\",,\"https://other.test\",\"{1}\"";
    let bitwarden = "folder,favorite,type,name,notes,fields,reprompt,login_uri,login_username,login_password,login_totp\n\
                     ,,login,Shop,,,0,\"androidapp://test.shop,shop.test,https://b.test\",ada,pw,JBSWY3DPEHPK3PXP";
    let key = "otpauth://totp/Shop?secret=JBSWY3DPEHPK3PXP";
    let one_password = format!(
        "Title,Url,Username,Password,OTPAuth,Favorite,Archived\nShop,https://shop.test,ada,pw,{key},false,false"
    );
    assert_eq!(import(CHROME).0, shop(" p,;\"ü", ""));
    assert_eq!(import(firefox).0, shop("pw", ""));
    assert_eq!(import(bitwarden).0, shop("pw", "JBSWY3DPEHPK3PXP"));
    assert_eq!(import(one_password).0, shop("pw", key));
}

#[test]
fn unicode_text_from_a_spreadsheet_is_read() {
    let utf16: Vec<u8> = format!("\u{feff}{CHROME}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(import(utf16), import(CHROME));
}

#[test]
fn a_row_that_is_left_out_is_named_by_its_line() {
    let export = "url,username,password,otpauth,archived\r\n\r\nandroid://x@app/,a,pw\r\n,a,pw\r\na.test,a,\r\n\
                  b.test,a,1.23457E+11\r\nc.test,a,pw,,TRUE\r\nd.test,a,p,w,,x\r\nshop.test,ada,pw,steam://ABC\r\n";
    let (stored, imported) = import(export);
    assert_eq!(stored, shop("pw", ""));
    let causes =
        ["not an http", "no site", "neither a password", "spreadsheet", "archived", "more cells", "without its key"];
    assert_eq!(imported.notes.len(), causes.len());
    for ((line, note), (expected_line, cause)) in imported.notes.into_iter().zip((3..).zip(causes)) {
        assert!(line == expected_line && note.contains(cause), "line {line}: {note}");
    }
}

#[test]
fn a_file_that_could_be_misread_is_refused() {
    for (export, cause) in [
        (&b""[..], "no row names"),
        (b"https://shop.test,ada,pw", "no row names"),
        (b"url,username,password\nshop.test,ada,p\xfc", "not UTF-8"),
        (b"url, username, password\nshop.test, ada, pw", "spaces follow"),
        (b"url,username,password,note\na.test,a,pw,\"open\nb.test,b,pw,", "line 2 opens a quote"),
    ] {
        assert!(Export::read(export).unwrap_err().message.contains(cause), "{cause}");
    }
}

#[test]
fn a_stored_secret_changes_only_when_asked() {
    let export = || Export::read(b"url,username,password\nshop.test,ada,new\nhttp://shop.test,ada,new").unwrap();
    let mut stored = shop("old", "JBSWY3DPEHPK3PXP");
    let imported = export().merge_into(&mut stored, false);
    assert_eq!((imported.added, imported.notes.len(), stored[1].name.as_str()), (1, 1, "shop.test/ada-2"));
    assert_eq!(stored[..1], shop("old", "JBSWY3DPEHPK3PXP"));
    assert_eq!(export().merge_into(&mut stored, true), Imported { replaced: 1, unchanged: 1, ..Imported::default() });
    assert_eq!(stored[..1], shop("new", "JBSWY3DPEHPK3PXP"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_password_survives_any_way_of_saving(
        password in "[ a-z,;|\t\"'=\\\\é密]{1,12}",
        separator in prop::sample::select(&SEPARATORS[..]),
        line_end in prop::sample::select(&[csv::Terminator::CRLF, csv::Terminator::Any(b'\n'), csv::Terminator::Any(b'\r')][..]),
        above in prop::sample::select(&["", "\u{feff}", "sep=;\n", "My passwords\n\n;;\n"][..]),
    ) {
        let mut writer = csv::WriterBuilder::new().delimiter(separator).terminator(line_end).from_writer(Vec::from(above));
        for row in [["", "PASSWORD ", "User name", "Url"], ["", "", "", ""], ["", &password, "ada", "HTTPS://Shop.test/"]] {
            writer.write_record(row).unwrap();
        }
        let imported = Imported { added: 1, ..Imported::default() };
        assert_eq!(import(writer.into_inner().unwrap()), (shop(&password, ""), imported));
    }

    #[test]
    fn any_text_is_read_or_refused_with_a_line_that_exists(body in "[a,\"\r\n\0é:/]{0,40}") {
        let export = format!("url,username,password\n{body}");
        let notes = Export::read(export.as_bytes()).map(|export| export.notes).unwrap_or_default();
        assert!(notes.iter().all(|(line, _)| (2..=export.split(['\r', '\n']).count()).contains(line)));
    }
}
