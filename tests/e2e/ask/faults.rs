//! Busy sites, broken answers, and pages that will not take a question.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::{Running, StandIn, data, fails};
use crate::support::{Response, Rig, until};

#[test]
fn a_busy_model_gives_way_to_the_next_but_never_after_a_word_of_the_answer() {
    let rig = Rig::headless();
    let [qwen, deepseek] = StandIn::both(&rig);
    let busy = json!([{"error": "We are experiencing high demand."}]);
    for reply in [&busy, &busy, &json!([{"html": "At last"}]), &busy] {
        qwen.will_reply(reply.clone());
    }
    let done = data(&rig, &["ask", "one", "-p", "qwen"]);
    assert_eq!(json!([done["model"], done["response"]]), json!(["plus", "At last"]));
    let refusal = fails(&rig, &["ask", "two", "-p", "qwen", "--fallback=false"], "site_busy");
    assert!(refusal["retryable"] == true && refusal["suggestions"].to_string().contains("--provider deepseek"));
    qwen.will_reply(json!([{"html": "Half of"}, {"html": "Half of", "error": "There was an issue connecting to it."}]));
    assert_eq!(fails(&rig, &["ask", "three", "-p", "qwen"], "answer_incomplete")["details"]["partial"], "Half of");
    qwen.will_reply(json!([{"error": "That is not allowed."}]));
    fails(&rig, &["ask", "why the high demand", "-p", "qwen"], "site_error");
    assert_eq!(qwen.sent(&["model"])[..3], ["Qwen3.8-Max-Preview", "Qwen3.7-Max", "Qwen3.7-Plus"]);
    assert_eq!(qwen.sent(&["prompt"]), ["one", "one", "one", "two", "three", "why the high demand"]);

    // The send, and three presses of the site's own retry button.
    (0..4).for_each(|_| deepseek.will_reply(json!([{"error": "Server is busy"}])));
    assert_eq!(data(&rig, &["ask", "four", "-m", "expert"])["model"], "default");
    assert_eq!(deepseek.sent(&["chat", "model"]), ["chat-0 expert", "chat-1 default"]);
    assert_eq!(deepseek.site.received_at("api/again").len(), 3);
}

#[test]
fn a_prompt_of_unknown_fate_is_not_sent_again_and_half_an_answer_is_no_success() {
    let rig = Rig::headless();
    let [qwen, deepseek] = StandIn::both(&rig);
    data(&rig, &["ask", "earlier"]);
    deepseek.describe(&rig, "ready_ms = 3000");
    deepseek.will_reply(json!([]));
    assert_eq!(rig.cli(&["ask", "lost"]).code, 5);
    fails(&rig, &["ask", "lost"], "send_uncertain");
    // The earlier answer must not pass for this one's.
    fails(&rig, &["ask", "--continue"], "answer_empty");
    assert_eq!(deepseek.sent(&["prompt"]), ["earlier", "lost"]);

    qwen.state().is_held = true;
    qwen.will_reply(json!([{"html": "Half", "hold": true}, {"html": "Half and half"}]));
    let mut run = Running::start(&rig, &["slow", "-p", "qwen"]);
    run.hear("response.delta", "Half");
    rig.cli(&["close_tab", "--session", "ask-1"]).ok();
    let closed = run.ends("stream.error", 1);
    assert!(
        closed["details"]["partial"] == "Half" && closed["suggestions"].to_string().contains("--continue"),
        "{closed}"
    );
    let ran = rig.cli(&["ask", "--continue", "--timeout", "1000"]);
    assert!(ran.code == 1 && ran.stdout.is_empty() && ran.stderr.contains("answer_pending"), "{ran:?}");

    let mut run = Running::start(&rig, &["--continue"]);
    run.hear("response.delta", "Half");
    rig.signal(rig.hosts()[0], "KILL");
    run.hear("provider.status", "disconnected");
    qwen.state().is_held = false;
    assert_eq!(run.ends("completed", 0)["response"], "Half and half");
    assert_eq!(qwen.sent(&["prompt"]), ["slow"]);
}

#[test]
fn each_obstacle_has_its_own_error_and_nothing_is_sent() {
    let rig = Rig::headless();
    let [qwen, deepseek] = StandIn::both(&rig);
    let words = ["ask", "hello", "-p", "qwen"];
    for (extra, code) in [
        ("<button>Log in</button>", "signed_out"),
        ("<div id=aliyunCaptcha-window>Slide to verify</div>", "captcha_shown"),
        ("<div role=dialog aria-modal=true>New terms</div>", "page_blocked"),
    ] {
        qwen.state().extra = extra.to_owned();
        assert!(fails(&rig, &words, code)["suggestions"].to_string().contains("--session ask-1"));
    }
    qwen.state().extra.clear();
    qwen.state().lacks = "Qwen3.8-Max-Preview".to_owned();
    fails(&rig, &words, "model_unavailable");
    qwen.describe(&rig, "ready_ms = 500\n[selectors]\ninput = '#renamed'");
    let step = fails(&rig, &words, "site_changed")["suggestions"].to_string();
    assert!(step.contains("selectors.input") && step.contains("qwen.toml"), "{step}");
    qwen.site.serve("/", Response::redirect(&deepseek.site.page("Single sign-on")));
    fails(&rig, &words, "wrong_site");
    assert_eq!(qwen.sent(&[]).len(), 0);

    // A page that fails once is opened again.
    let failed = AtomicBool::new(false);
    qwen.site.handle("/", move |_| match failed.swap(true, Ordering::Relaxed) {
        false => Response::page("Bad gateway").status(502),
        true => Response::page("<input type=password>"),
    });
    fails(&rig, &[&words[..], &["--fallback=false"]].concat(), "signed_out");
}

#[test]
fn doctor_tries_each_site_and_names_what_to_repair() {
    let rig = Rig::headless();
    let [qwen, deepseek] = StandIn::both(&rig);
    let finding = |words: &[&str], link: &str| {
        let ran = rig.cli(&[&["doctor", "--output", "json"], words].concat());
        (ran.code, ran.json()["data"]["links"][link].to_string())
    };
    assert_eq!(finding(&[], "qwen").0, 0);
    assert!(qwen.site.received().is_empty());
    deepseek.state().extra = "<input type=password>".to_owned();
    assert!(matches!(finding(&["--sites"], "deepseek"), (1, said) if said.contains("signed_out")));
    assert!(qwen.sent(&[]).is_empty() && !qwen.site.received().is_empty());

    qwen.state().is_held = true;
    let live = std::thread::scope(|scope| {
        let live = scope.spawn(|| finding(&["--live", "-p", "qwen"], "qwen"));
        until("the answer was seen to begin", || {
            data(&rig, &["conversations", "list"])["conversations"][0]["archived"] == true
        });
        qwen.state().is_held = false;
        live.join().unwrap()
    });
    assert_eq!(live.0, 0, "{live:?}");
    qwen.describe(&rig, "[selectors]\nstop = '#renamed'");
    assert!(matches!(finding(&["--live", "-p", "qwen"], "qwen"), (1, said) if said.contains("selectors.stop")));
    qwen.describe(&rig, "stall_ms = 1");
    qwen.will_reply(json!([{"stray": "An answer in markup that is new. ".repeat(5)}]));
    assert!(matches!(finding(&["--live", "-p", "qwen"], "qwen"), (1, said) if said.contains("selectors.answer")));
    qwen.describe(&rig, "pol_ms = 1");
    assert!(matches!(finding(&[], "qwen"), (1, said) if said.contains("pol_ms")));
}
