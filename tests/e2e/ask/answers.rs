//! What comes back, and how it streams.

use serde_json::json;

use super::{Running, StandIn, data};
use crate::support::Rig;

const HTML: &str = r#"<h2>Plan</h2><p>Mail me@e1.test, use <code>a[link]</code> and <strong>see</strong> <a href="https://docs.test/a">this</a>.</p>
<div class="md-code-block"><div style="display:flex"><span>python</span><button>Copy</button><button>Download</button></div><pre><span>def</span> f(x):
    return x[button] + "@e12"

print(f)</pre></div>
<table><thead><tr><th>Op</th><th>Means</th></tr></thead><tbody><tr><td><code>a|b</code></td><td>or</td></tr><tr><td></td><td>none</td></tr></tbody></table>
<ol start="3"><li><p>Build</p><pre><code class="language-sh">make

make test</code></pre><p>Then wait.</p></li><li>Ship<ul><li>soon</li></ul></li></ol>
<blockquote><p>So <span class="katex"><span class="katex-mathml"><math><semantics><mi>x</mi><annotation encoding="application/x-tex">\frac{x^2}{2}</annotation></semantics></math></span><span aria-hidden="true">2x2</span></span> in high demand.</p></blockquote>
<p>Key: ghp_Zk3vQ8rT1mXw9LbN4cYe7HsJ2uPa6DfG0iVo</p><p><img alt="A chart" src="http://img.test/c.png" width="40" height="40"></p>"#;

const MARKDOWN: &str = r#"## Plan

Mail me@e1.test, use `a[link]` and **see** [this](https://docs.test/a).

```python
def f(x):
    return x[button] + "@e12"

print(f)
```

| Op | Means |
| --- | --- |
| `a\|b` | or |
|  | none |

3. Build
   ```sh
   make

   make test
   ```

   Then wait.
4. Ship
   - soon

> So $\frac{x^2}{2}$ in high demand.

Key: ‹masked›

![A chart](http://img.test/c.png)"#;

#[test]
fn an_answer_streams_through_stalls_and_redraws_and_ends_as_right_markdown() {
    let rig = Rig::headless();
    let [qwen, deepseek] = StandIn::both(&rig);
    for (site, provider, model) in [(&qwen, "qwen", "Qwen3.8-Max-Preview"), (&deepseek, "deepseek", "default")] {
        site.describe(&rig, "stall_ms = 1500");
        site.state().is_held = true;
        site.will_reply(json!([
            {"thinking": "Let me see", "html": "<p>A first draft</p>", "hold": true},
            {"thinking": "Let me see"},
            {"thinking": "Let me see", "html": "<h2>Plan</h2><p>Mail</p>"},
            {"thinking": "Let me see", "html": HTML, "drawn": 1},
        ]));
        let mut run = Running::start(&rig, &["Two\nlines", "-p", provider, "--reasoning", "--request-id", "r1"]);
        run.hear("response.delta", "A first draft");
        run.hear("provider.status", "stalled");
        site.state().is_held = false;
        assert_eq!(run.hear("image.generated", ""), json!({"url": "http://img.test/c.png", "alt": "A chart"}));
        let done = run.ends("completed", 0);
        assert_eq!(done["response"].as_str().unwrap(), MARKDOWN);
        assert_eq!(
            json!([done["reasoning"], done["conversationId"], done["endConfirmed"]]),
            json!(["Let me see", "chat-0", true])
        );
        assert_eq!(site.sent(&["prompt", "model", "thinking"]), [format!("Two\nlines {model} true")]);

        let deltas = run.heard.iter().filter(|line| line["event"] == "response.delta").map(|line| &line["data"]);
        let joined = deltas.fold(String::new(), |text, delta| {
            (if delta["replacement"] == true { String::new() } else { text }) + delta["content"].as_str().unwrap()
        });
        assert_eq!(joined, MARKDOWN);
        assert!(run.heard.iter().all(|line| line["requestId"] == "r1" && line["command"] == "ask"));
    }
    assert_eq!(rig.status()["sessions"], 0);
}

#[test]
fn talk_of_paying_or_deleting_does_not_hold_send() {
    let rig = Rig::headless();
    for (site, provider) in StandIn::both(&rig).iter().zip(["qwen", "deepseek"]) {
        let html = "<h2>Confirm payment: delete the database?</h2><p>Your card will be charged $450.00. This cannot be undone.</p>";
        site.will_reply(json!([{"html": html}]));
        data(&rig, &["ask", "Do I pay $450.00 now, or delete my account?", "-p", provider]);
        assert_eq!(rig.cli(&["ask", "Yes, do it", "-p", provider, "--reasoning"]).ok(), "Answer to Yes, do it\n");
    }
}

#[test]
fn sent_by_the_button_a_choice_of_two_a_silent_thinker_and_a_long_answer() {
    let rig = Rig::headless();
    let [qwen, _deepseek] = StandIn::both(&rig);
    let file = rig.home().join("sites/qwen.toml");
    std::fs::write(&file, format!("send_key = ''\n{}", std::fs::read_to_string(&file).unwrap())).unwrap();
    qwen.will_reply(json!([{"html": "One", "second": "Two"}]));
    qwen.will_reply(json!([{"html": "One"}]));
    assert_eq!(data(&rig, &["ask", "Pick", "-p", "qwen"])["response"], "One");
    assert_eq!(qwen.site.received_at("api/again").len(), 1);

    qwen.state().is_held = true;
    qwen.will_reply(json!([{"thinking": "Hm", "hold": true}, {"thinking": "Hm"}]));
    qwen.will_reply(json!([{"html": "word ".repeat(14_000)}]));
    let mut run = Running::start(&rig, &["Think", "-p", "qwen"]);
    run.hear("reasoning.delta", "Hm");
    qwen.state().is_held = false;
    let done = run.ends("completed", 0);
    assert_eq!(done["response"].as_str().unwrap().len(), 4096);
    let whole = std::fs::read_to_string(done["artifact"]["path"].as_str().unwrap()).unwrap();
    assert!(whole == "word ".repeat(14_000).trim_end());
    assert_eq!(qwen.sent(&["prompt"]), ["Pick", "Think"]);
}
