//! What a control's own words say.

use super::amount::amounts;
use super::reading::{hits, plain_letters};
use crate::page::{Role, Scene};
use crate::words::{Glyph, Hit, Kind, glyph, kinds_of};

#[derive(Clone, Debug, Default)]
pub struct Label {
    /// The kinds of word in those clauses that neither dismiss nor merely look.
    pub kinds: Kind,
    pub amount: Option<String>,
    /// Some clause dismisses, looks or explains.
    declines: bool,
    /// Some clause says no.
    pub dismisses: bool,
    /// It has a word of help pages, such as "how to" or "policy".
    pub explains: bool,
    /// How many letters it has. An ideograph counts as three.
    pub length: usize,
    /// One listed phrase is all that it says.
    pub is_one_phrase: bool,
    /// Its first or last word is a risky verb, as in a command.
    pub is_command: bool,
}

const RISKY_VERBS: Kind =
    Kind::PAY.union(Kind::SPEND).union(Kind::DESTROY).union(Kind::DELETE).union(Kind::REMOVE).union(Kind::REVOKE);

impl Label {
    /// The target's name and its visible text, or for a bare icon what its markup calls it.
    pub fn all_of(scene: &Scene) -> Vec<Self> {
        let (node, target) = (scene.node(), &scene.target);
        if node.role == Role::Form {
            return vec![Self::agreeing()];
        }
        // "Modifier" may only open an editor, but on a form's own button it saves.
        let edits = |hit: &Hit| hit.kind.contains(Kind::LOOK | Kind::CHANGE) && hit.end - hit.start == node.name.len();
        let says_no_more = target.text.is_empty() || target.text == node.name;
        if target.submits && says_no_more && hits(&node.name).iter().any(edits) {
            return vec![Self { kinds: Kind::SAVE | Kind::CHANGE, length: length(&node.name), ..Self::default() }];
        }
        let (name, text) = (Self::read(&node.name), Self::read(&target.text));
        if name.length + text.length == 0 && name.amount.is_none() && text.amount.is_none() {
            let named = ["title", "class", "id", "name", "data-action", "data-testid"].map(|key| target.attribute(key));
            let markup: Vec<&str> = named.into_iter().flatten().chain([&*node.hint, &*target.description]).collect();
            let mut icon = Self::read(&markup.join(" ").replace("trash", "delete"));
            icon.kinds &= RISKY_VERBS | Kind::TRIVIAL | Kind::CART | Kind::FOREVER | super::reading::ACCESS;
            icon.declines |= [&node.name, &target.text].iter().any(|sign| sign.contains(['×', '✕', '✖']));
            return vec![Self { length: 0, ..icon }];
        }
        // "Delete" on a button named "Delete filter" says nothing more.
        let text_adds = (text.length > 0 || text.amount.is_some())
            && !node.name.to_lowercase().contains(&target.text.trim().to_lowercase());
        match (node.name.is_empty(), text_adds) {
            (true, _) => vec![text],
            (false, true) => vec![name, text],
            (false, false) => vec![name],
        }
    }

    /// Stands for a "yes" that has no words: Enter in a form.
    fn agreeing() -> Self {
        Self { kinds: Kind::CONFIRM, ..Self::default() }
    }

    pub fn read(text: &str) -> Self {
        let text = plain_letters(text);
        let hits = hits(&text);
        let mut label = Self {
            amount: amounts(&text).next().map(str::to_owned),
            length: length(&text),
            is_one_phrase: hits.iter().any(|hit| length(&text[..hit.start]) + length(&text[hit.end..]) == 0),
            is_command: hits.iter().any(|hit| {
                hit.kind.intersects(RISKY_VERBS | Kind::CONFIRM | Kind::CHANGE | Kind::FOREVER)
                    && (length(&text[..hit.start]) == 0 || length(&text[hit.end..]) <= 6)
            }),
            ..Self::default()
        };
        label.explains = kinds_of(&hits).contains(Kind::HELP) && label.amount.is_none();
        // "Delete policy" is a command all the same. In unspaced scripts the same word may be a noun.
        let opens_with_verb = hits.first().is_some_and(|hit| hit.start == 0 && hit.kind.intersects(RISKY_VERBS))
            && !text.starts_with(|c| matches!(glyph(c), Glyph::Unspaced(_)));
        // So is "Accept the policy and pay".
        let after_yes = hits.iter().skip_while(|hit| !hit.kind.contains(Kind::CONFIRM));
        let agrees_first = after_yes.skip(1).any(|hit| hit.kind.contains(Kind::AND));
        let only_explains = label.explains && !opens_with_verb && !agrees_first;
        // "No thanks, delete my account" and "Review and pay" each hold two commands.
        let clauses = hits.chunk_by(|hit, next| {
            let between = text.get(hit.end..next.start).unwrap_or_default();
            !next.kind.contains(Kind::AND) && !between.contains([',', ';', '、', '—', '–', '(', '.', '。'])
        });
        for clause in clauses.map(kinds_of) {
            label.dismisses |= clause.contains(Kind::DISMISS);
            let only_looks = clause.contains(Kind::LOOK) && !(clause.contains(Kind::PAY) && label.amount.is_some());
            if clause.contains(Kind::DISMISS) || only_looks || only_explains {
                label.declines = true;
            } else {
                label.kinds |= clause;
            }
        }
        label
    }

    pub fn has(&self, kinds: Kind) -> bool {
        self.kinds.intersects(kinds)
    }

    pub fn is_harmless(&self) -> bool {
        self.declines && !self.has(RISKY_VERBS | Kind::CONFIRM | Kind::SAVE | Kind::CHANGE)
    }

    pub fn only_dismisses(&self) -> bool {
        self.is_harmless() && (self.dismisses && self.is_one_phrase || self.length == 0)
    }

    /// Names a risk in words that have no other sense.
    pub fn is_outright(&self) -> bool {
        self.has(Kind::PAY | Kind::DESTROY | Kind::FOREVER | Kind::NO_UNDO)
            || self.has(Kind::SPEND | Kind::CONFIRM) && self.amount.is_some()
            || self.has(Kind::DELETE) && (self.has(Kind::LASTING) || self.is_one_phrase || self.length == 0)
            || self.has(super::reading::ACCESS) && self.has(Kind::CHANGE | Kind::REVOKE | Kind::DELETE | Kind::SAVE)
    }

    /// Sounds like the last step of something.
    pub fn is_final(&self) -> bool {
        self.has(Kind::CONFIRM | Kind::SPEND)
    }
}

fn length(text: &str) -> usize {
    let weight = |c| match glyph(c) {
        Glyph::Lower(_) | Glyph::Upper(_) => 1,
        Glyph::Unspaced(_) => 3,
        _ => 0,
    };
    text.chars().map(weight).sum()
}
