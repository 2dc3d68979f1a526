//! Which conversation a question joins, and who else may use it.

use std::fs;

use serde_json::json;

use super::{Running, StandIn, data, fails};
use crate::support::{Ran, Rig};

#[test]
fn a_project_keeps_its_conversation_until_the_model_changes_or_the_site_deletes_it() {
    let rig = Rig::headless();
    let [_qwen, deepseek] = StandIn::both(&rig);
    for folder in [".git", "src", "other/.git"] {
        fs::create_dir_all(rig.home().join(folder)).unwrap();
    }
    let ask_in =
        |folder, words: &[&str]| Ran::of(rig.command().current_dir(rig.home().join(folder)).args(words), "").ok();
    deepseek.will_reply(json!([{"html": "First"}]));
    assert_eq!(ask_in("", &["ask", "same", "--new"]), "First\n");
    assert_eq!(ask_in("src", &["ask", "same", "--search"]), "Answer to same\n");
    ask_in("other", &["ask", "elsewhere"]);
    ask_in("", &["ask", "harder", "-m", "expert"]);
    data(&rig, &["project", "configure", "-m", "expert"]);
    let plan = data(&rig, &["ask", "more", "--dry-run"]);
    assert_eq!(plan["selection"], json!({"conversationId": "chat-3", "reason": "pinned"}));
    assert_eq!(json!([plan["fallback"], plan["project"]["detection"]]), json!([["default"], "git"]));

    deepseek.state().chats.remove("chat-3");
    fails(&rig, &["ask", "more", "-c", "chat-3"], "conversation_deleted");
    assert_eq!(data(&rig, &["conversations", "list"])["conversations"][0]["deleted"], true);
    let expected = ["chat-0 default false", "chat-0 default true", "chat-2 default false", "chat-3 expert false"];
    assert_eq!(deepseek.sent(&["chat", "model", "search"]), expected);

    let messages = data(&rig, &["conversations", "messages", &deepseek.site.url("a/chat/s/chat-0")]);
    let contents: Vec<_> = messages["messages"].as_array().unwrap().iter().map(|turn| &turn["content"]).collect();
    assert_eq!(contents, ["same", "First", "same", "Answer to same"]);
    assert_eq!(data(&rig, &["conversations", "list", "--site"])["conversations"][1]["id"], "chat-2");
    assert_eq!(data(&rig, &["history", "list"])["runs"][0]["outcome"], "conversation_deleted");
    data(&rig, &["conversations", "archive", "chat-0"]);
    assert_eq!(data(&rig, &["ask", "x", "--dry-run", "-m", "default"])["selection"]["reason"], "the project has none");
}

#[test]
fn four_runs_keep_to_the_cap_and_a_killed_one_frees_its_lease() {
    let rig = Rig::headless();
    let [qwen, _deepseek] = StandIn::both(&rig);
    qwen.state().is_held = true;
    let mut runs =
        ["red", "green", "blue", "grey"].map(|word| (word, Running::start(&rig, &[word, "-p", "qwen", "--new"])));
    let refused = crate::support::eventually("one run was refused", || {
        runs.iter_mut().position(|(_, run)| run.child.try_wait().unwrap().is_some())
    });
    runs.swap(refused, 3);
    assert_eq!(runs[3].1.ends("stream.error", 1)["code"], "too_many_sends");
    let ids = runs[..3].iter_mut().map(|(_, run)| run.hear("conversation.selected", "")["conversationId"].take());
    let ids: Vec<String> = ids.map(|id| id.as_str().unwrap().to_owned()).collect();
    assert_eq!(qwen.state().chats.values().map(Vec::len).collect::<Vec<_>>(), [1, 1, 1]);

    let [(killed, first), (interrupted, second), (last, mut third), _] = runs;
    drop(first);
    fails(&rig, &["ask", "intruder", "-c", &ids[2]], "conversation_in_use");
    let mut second = second;
    rig.signal(second.child.id(), "INT");
    assert_eq!(second.ends("stream.error", 130)["code"], "cancelled");
    let repeated = fails(&rig, &["ask", interrupted, "-p", "qwen"], "send_uncertain");
    assert!(repeated["suggestions"][0].as_str().unwrap().contains(&format!("--continue -p qwen -c {}", ids[1])));
    // Nobody holds its lease now, but the site is still answering there.
    fails(&rig, &["ask", "too soon", "-c", &ids[0]], "conversation_in_use");

    qwen.state().is_held = false;
    assert_eq!(third.ends("completed", 0)["response"], format!("Answer to {last}"));
    assert_eq!(data(&rig, &["ask", "--continue", "-c", &ids[0]])["response"], format!("Answer to {killed}"));
    assert_eq!(data(&rig, &["ask", "--continue"])["response"], format!("Answer to {interrupted}"));
    assert_eq!(qwen.sent(&[]).len(), 3);

    qwen.state().chats.clear();
    assert_eq!(data(&rig, &["ask", "anew", "-p", "qwen"])["conversationId"], "chat-3");
}
