use base64::Engine;
use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::page::{Role, States};

/// The secrets in `marked` stand between `«` and `»`. A `¦` keeps scanners from taking one for real.
#[track_caller]
fn check(marked: &str) {
    let marked = marked.replace('¦', "");
    let parts: Vec<&str> = marked.split(['«', '»']).collect();
    let expected: String = parts.iter().enumerate().map(|(at, part)| if at % 2 == 1 { MASK } else { part }).collect();
    assert_eq!(Finder::default().mask(&parts.concat()), expected);
}

fn line(depth: u16, role: Role, name: &str) -> Node {
    Node { depth, role, name: name.to_owned(), states: States::NEW_LINE, ..Node::default() }
}

fn hidden(finder: &Finder, mut nodes: Vec<Node>) -> Vec<String> {
    finder.mask_outline(&mut nodes, &mut Memory::default()).into_iter().map(|(_, piece)| piece).collect()
}

#[test]
fn formats_announce_themselves() {
    check("Use «sk_¦live_51Hq8ZtB2mXcVr7Kp3W». Or «AK¦IAQ3EGRT7Y2LMN5XWD», or «gh¦p_R4tY8uB1nM6cX2zL9kJ3hGQw5Ze7N»");
    check("«ey¦JhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1g» expired");
    check("-----BEGIN PRI¦VATE KEY-----\n«Zm9yIHRlc3RzIG9ubHkgbm90IGEg\ncmVhbA==»\n-----END PRI¦VATE KEY-----");
    check("redis://:«p@ss4Word»@cache.example:6379/0 https://example.com/cb?state=ok&code=«4f9Kq2Lm8Zx1Vb7Nc3»&x=1");
    check("otpauth://totp/Acme:sam?secret=«JBSWY3DPEHPK3PXP»&issuer=Acme");
    check("curl -H 'Authorization: Bearer «8fKq2Lm8Zx1Vb7Nc3Rt5»'");
}

#[test]
fn numbers_need_their_check_digits() {
    check("«4242 4242 4242 4242» 12/29, «378282246310005», «DE89 3704 0044 0532 0130 00» BIC");
    check("4242 4242 4242 4243, order number 4242424242424242, 9400 4242 4242 4242 4242 90, 0.4242424242424242");
}

#[test]
fn labels_point_at_values() {
    check("Temporary password: «Tr0ub4dor&3». PIN: «4821», CVV «737», DB_PASSWORD=«sunshine»");
    check("Your verification code for Acme is «482 913». «771204» is your login code.");
    check("您的验证码为«582914»，5分钟内有效。Код подтверждения: «4471». 口座番号 «1234567»");
    check("Recovery codes\nEach works once.\n1. «4821 9930»\n2. «1177 2045»\nPrint");
    check("Seed phrase\n«legal winner thank year wave sausage worth useful legal winner thank yellow»");
    check("Can't scan? Enter this in your app: «jbsw y3dp ehpk 3pxp» and go on");
}

#[test]
fn secrets_are_found_where_people_tell_them() {
    check("I've reset your password to «Tq7!marlowe26». Sign in as dpatel01 today.");
    check("El NIP de tu tarjeta con terminación 8810 es «2746». Llama al 800 220 4410.");
    check("what's the password for qa_admin?\nTom: it's «plumcrumble88»");
    check("Here is your PIN\nFor your debit card ending 4471\n«8352»\nCloses in 15 seconds");
    check("App password created\nFor the office printer\n«rkvd wqmx hzta lpne»");
    check("Mot de passe«u7$Kd2!pWq9z»");
    check("define('DB_PASSWORD', '«gZ5#uvas!81Lp»');");
    check("Reset password\nUsername\njdoe2024x\nPasswords are hashed with Argon2id. Your PIN was changed in 2024.");
    check("Client | Expires | Secret\n7d1e52b8-40ac-4c37-9f06-b2a8e31c5d94 | never | hidden");
}

#[test]
fn keys_codes_and_seeds_are_found_in_prose() {
    check("Did the API key change?\nYes, yesterday. Use «rq_7Tq0Zr52VxLb9NcW4yHd81Pe» from now on.");
    check("Take the recovery code «6mw2-q8zk-4tdr», it works once.");
    check(
        "The twelve words «were orbit salad mimic tunnel frost ladder coyote ribbon enact velvet harbor pulse», in order.",
    );
    check("I made an app password, here: «kzvdrmtqhwxnbpla». Mind the responsibilities.");
    check("복구 구문\n«가방 단추 호랑이 저녁 그늘 수박 편지 마당 연필 시골 바람 토끼»\n종이에 순서대로 적어 주세요.");
    check("password\nvarchar(255)");
    check("Password: «Xk9$qT7w(42»)");
    check("What's the PIN?\n«6093». Delete this afterwards.");
    check("The API key was rotated in c82e5d10-4b7a-49f3-8e26-1d90a7f3b654, see docs.example/keys/Rotation2027Guide.");
}

#[test]
fn a_short_secret_stays_masked_in_its_place_but_not_by_its_value() {
    let mut memory = Memory::default();
    let mut hidden = |texts: &[&str]| {
        let mut nodes: Vec<Node> = texts.iter().map(|text| line(0, Role::Text, text)).collect();
        Finder::default().mask_outline(&mut nodes, &mut memory)
    };
    assert_eq!(hidden(&["Here is your PIN", "For your debit card", "8352"]), [(2, "8352".to_owned())]);
    let typed = "and so on ".repeat(60);
    let later = hidden(&["Here is your PIN", &typed, "For your debit card", "8352", "Guesses", "8351", "8352"]);
    assert_eq!(later, [(3, "8352".to_owned())]);
}

#[test]
fn a_colon_reaches_into_the_next_row() {
    let mut nodes = vec![line(0, Role::Text, "Voici votre code de connexion :"), line(0, Role::Table, "")];
    nodes.extend([line(1, Role::Row, ""), line(2, Role::Cell, ""), line(3, Role::Text, "5827")]);
    assert_eq!(hidden(&Finder::default(), nodes), ["5827"]);
}

#[test]
fn documentation_and_code_stay_readable() {
    check("password: String, token = get_token(user); api_key = os.environ[\"API_KEY\"]; secret: Option<u64>");
    check("API key: sk_¦live_xxxxxxxxxxxxxxxx, Bearer YOUR_API_TOKEN, postgres://user:password@host/db");
    check("Password: required. Password last changed 2026-03-01. The PIN has 4 digits. Promo code: SAVE2026");
    check("[textbox Password @e1234][button Go @e7]\n[textbox API key @e98765432][button Copy @e1]");
    check("[textbox Password = ‹masked› @e1234][button Show PIN @e4821] sk-learn-tutorial-for-beginners-2026");
}

#[test]
fn counts_and_error_codes_are_no_secrets() {
    check("確認コード：«482913»\n３０分以内に入力してください。");
    check("비밀번호는 «8257»이고 우리 집은 1204호야");
    check("Table en pin 1600 × 800 mm\nPassword not saved\n0x80070005");
}

#[test]
fn the_judge_masks_what_no_list_names() {
    let hidden = |text: &str| hidden(&Finder::default(), vec![line(0, Role::Text, text)]);
    assert_eq!(hidden("The key box by the gate opens with 7319. We are at number 214."), ["7319"]);
    assert!(hidden("Parcel 73194 is waiting at the gate.").is_empty());
}

#[test]
fn the_judge_is_spared_code_and_addresses() {
    let is_public = |text: &str, start| suspects::is_public(text, &(start..text.len()));
    assert!(
        ["read_u16le", "Base64Engine", "sparc64-unknown-netbsd32", "\\xF0\\x9F"].iter().all(|name| is_public(name, 0))
    );
    assert!(is_public("https://a.example/?v=k3Jq9ZtW", 21));
    assert!(!["Summer16", "Tiger_Lily47", "k8Qz16Rw"].iter().any(|password| is_public(password, 0)));
}

#[test]
fn a_secret_may_span_nodes() {
    let lines = |texts: &[&str]| texts.iter().map(|text| line(0, Role::Text, text)).collect();
    let finder = Finder::new(["plum-Otter"]);
    assert_eq!(hidden(&finder, lines(&["5555", "5555", "5555", "4444", "Sam"])), ["5555", "5555", "5555", "4444"]);
    assert_eq!(hidden(&finder, lines(&["Security code", "7", "3", "9", "1", "5", "8"])).concat(), "739158");
    assert_eq!(hidden(&finder, lines(&["plum-", "Otter"])), ["plum-", "Otter"]);
}

#[test]
fn a_caption_may_follow_its_secret() {
    let hidden =
        |texts: &[&str]| hidden(&Finder::default(), texts.iter().map(|text| line(0, Role::Text, text)).collect());
    assert_eq!(hidden(&["Office", "wqhd nrzt kbpe yxmv", "This is your app password"]), ["wqhd nrzt kbpe yxmv"]);
    assert_eq!(hidden(&["Box-A4F0", "Network", "puffinsandpasties", "Wi-Fi password"]), ["puffinsandpasties"]);
    assert_eq!(hidden(&["962CVC"]), ["962"]);
    assert_eq!(hidden(&["Order number", "4410", "PIN", "5678"]), ["5678"]);
    assert!(hidden(&["Username", "jdoe2024x", "Password", "••••••••"]).is_empty());
}

#[test]
fn a_column_is_judged_by_its_header() {
    for header in [Role::ColumnHeader, Role::Cell] {
        let mut nodes = vec![line(0, Role::Table, "")];
        for (role, texts) in [(header, ["Site", "User", "Password"]), (Role::Cell, ["Shop", "build42", "hunter22"])] {
            nodes.push(line(1, Role::Row, ""));
            nodes.extend(texts.into_iter().flat_map(|text| [line(2, role, ""), line(3, Role::Text, text)]));
        }
        assert_eq!(hidden(&Finder::default(), nodes), ["hunter22"]);
    }
}

#[test]
fn json_is_masked_by_key() {
    let mut body = json!({"accessToken": "abc", "token_type": "bearer", "user": {"pin": 1234, "max_tokens": 5}});
    Finder::default().mask_json(&mut body);
    assert_eq!(body, json!({"accessToken": MASK, "token_type": "bearer", "user": {"pin": MASK, "max_tokens": 5}}));
}

#[test]
fn short_known_values_spare_refs_masks_and_longer_numbers() {
    let finder = Finder::new(["4821", "masked", "e4821", "7"]);
    assert_eq!(finder.mask("4821 @e4821 148210 ‹masked› 7"), "‹masked› @e4821 148210 ‹masked› 7");
}

/// Text made of the pieces that the finders react to.
fn tricky_text() -> impl Strategy<Value = String> {
    let pieces = "password|PIN|token|code|is|IBAN|Recovery codes|Seed phrase|验证码|пароль|sk_live_|eyJ|://|@e|:AA|\
        PRIVATE KEY-----|Bearer |4242|DE89|authenticator|CVV|‹masked›|: |=|\n| | |\"|é|７|\u{200b}";
    let piece = prop_oneof![3 => proptest::sample::select(pieces.split('|').collect::<Vec<_>>()).prop_map(String::from),
        1 => "[a-zA-Z0-9]{1,24}", 1 => "[0-9]{1,6}", 1 => "\\PC{1,3}"];
    proptest::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn masking_twice_changes_nothing(text in tricky_text()) {
        let finder = Finder::new(["4242"]);
        let once = finder.mask(&text);
        prop_assert_eq!(&finder.mask(&once), &once);
    }

    #[test]
    fn reported_pieces_stood_in_their_nodes(texts in proptest::collection::vec((tricky_text(), any::<bool>()), 0..6)) {
        let node = |(text, breaks): &(String, bool)| Node {
            states: if *breaks { States::NEW_LINE } else { States::empty() },
            ..line(0, Role::Text, text)
        };
        let mut nodes: Vec<Node> = texts.iter().map(node).collect();
        for (index, piece) in Finder::default().mask_outline(&mut nodes, &mut Memory::default()) {
            prop_assert!(texts[index].0.contains(&piece) && nodes[index].name.contains(MASK));
        }
    }

    #[test]
    fn each_suspect_is_a_trimmed_piece_outside_the_masks(text in tricky_text()) {
        for (span, _) in questions(&text) {
            let value = text.get(span).unwrap_or_default();
            prop_assert!(!value.is_empty() && value.trim() == value && !value.contains(MASK), "{:?}", value);
        }
    }

    #[test]
    fn a_known_value_is_found_in_each_encoding(secret in "[A-Z][!-~é]{8,20}[a-z]", lead in "[a-z:]{0,7}") {
        let finder = Finder::new([&*secret]);
        let message = format!("{lead}{secret}!");
        let url = percent_encoding::utf8_percent_encode(&message, percent_encoding::NON_ALPHANUMERIC).to_string();
        let base64 = base64::engine::general_purpose::STANDARD.encode(&message);
        for encoded in [url, base64, hex::encode_upper(&message), json!(message).to_string(), message] {
            prop_assert!(finder.mask(&encoded).contains(MASK), "{}", encoded);
        }
    }
}
