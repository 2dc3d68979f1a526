//! Gathers what the text and fields around a control say.

use super::amount::amounts;
use super::label::Label;
use super::reading::{ACCESS, kinds, plain_letters};
use super::scope::Scope;
use crate::page::{Node, Role, Scene, States, subtree_end};
use crate::secrets::FieldKind;
use crate::words::Kind;

#[derive(Debug, Default)]
pub struct Surroundings {
    pub is_dialog: bool,
    /// The words of its headings and questions; without any, of its first line.
    pub title: Kind,
    /// The words of all its text.
    pub text: Kind,
    /// The words of the labels of its ordinary fields.
    pub asks_for: Kind,
    /// The words on its other buttons.
    pub buttons: Kind,
    /// How many other buttons might be the one that commits.
    pub rivals: usize,
    /// Another button shows a sum.
    pub has_priced_button: bool,
    /// The sum most likely to be the one paid.
    pub amount: Option<String>,
    amount_rank: u8,
    pub asks_question: bool,
    /// As in "Send $35 to Lucy?"
    pub asks_about_sum: bool,
    /// It says that a secret will stop working.
    pub ends_a_secret: bool,
    pub fields: Fields,
    lines: usize,
    /// The words of the line before, which may name a sum in the next cell.
    last_line: Kind,
    first_line: Kind,
    has_title: bool,
}

#[derive(Debug, Default)]
pub struct Fields {
    pub ordinary: usize,
    pub passwords: usize,
    /// The words of the password fields' labels.
    pub password_words: Kind,
    pub has_card: bool,
    pub has_account: bool,
    pub has_code: bool,
    pub has_key: bool,
    /// One takes a sum, even if it is still empty.
    pub has_sum: bool,
}

impl Surroundings {
    pub fn of(scene: &Scene, scope: &Scope) -> Self {
        let mut around = Self { is_dialog: scope.is_dialog, ..Self::default() };
        let (mut line, mut heading_end, mut skip_to) = (String::new(), 0, 0);
        for &at in &scope.nodes {
            let node = &scene.nodes[at];
            if at < skip_to {
                continue;
            }
            let is_inline = matches!(node.role, Role::Text | Role::Strong | Role::Emphasis | Role::Code | Role::Mark);
            if !is_inline || node.states.contains(States::NEW_LINE) || at == heading_end {
                around.read_line(&std::mem::take(&mut line), at <= heading_end);
            }
            match node.role {
                _ if at == scene.index && node.role != Role::Form => skip_to = subtree_end(&scene.nodes, at),
                Role::Text => line.extend([if node.has(States::SPACED) { " " } else { "" }, &node.name]),
                Role::Heading => heading_end = subtree_end(&scene.nodes, at),
                Role::Dialog | Role::AlertDialog | Role::Form | Role::Group | Role::Region | Role::Table => {
                    around.read_line(&node.name, true);
                }
                Role::Button | Role::Link => {
                    around.read_button(node);
                    skip_to = subtree_end(&scene.nodes, at);
                }
                role if role.takes_text() => around.read_field(node),
                role if role.is_checkable() => around.read_option(node),
                _ => {}
            }
        }
        around.read_line(&line, scope.nodes.last().is_some_and(|&last| last < heading_end));
        around.read_line(&scene.target.description, false);
        for key in ["data-confirm", "data-turbo-confirm", "hx-confirm"] {
            around.read_line(scene.target.attribute(key).unwrap_or_default(), false);
        }
        around.finish()
    }

    fn finish(mut self) -> Self {
        if !self.has_title && self.is_dialog {
            self.title = self.first_line;
        }
        self
    }

    fn read_line(&mut self, line: &str, is_heading: bool) {
        if line.trim().is_empty() {
            return;
        }
        let line = plain_letters(line);
        let words = kinds(&line);
        self.text |= words;
        if is_heading {
            self.title |= words;
            self.has_title = true;
        }
        let sentences = line.split(". ").flat_map(|part| part.split_inclusive(['?', '。', '!']));
        for question in sentences.filter(|part| part.ends_with('?')) {
            let asked = kinds(question);
            if !asked.contains(Kind::HELP) {
                self.title |= asked;
                self.asks_question = true;
                self.asks_about_sum |= amounts(question).next().is_some();
            }
        }
        if self.lines == 0 {
            self.first_line = words;
        }
        self.ends_a_secret |= (words | self.title).intersects(ACCESS) && words.contains(Kind::INVALID);
        if let Some(amount) = amounts(&line).next() {
            let is_total = words.intersects(Kind::TOTAL | Kind::CHARGE) || self.last_line.contains(Kind::TOTAL);
            self.offer_amount(amount, if is_total { 2 } else { 1 });
            self.last_line = Kind::empty();
        } else {
            self.last_line = words;
        }
        self.lines += 1;
    }

    /// Of several totals the last counts, since subtotals come first; of other sums, the first.
    fn offer_amount(&mut self, amount: &str, rank: u8) {
        if rank > self.amount_rank || rank == 2 && self.amount_rank == 2 {
            (self.amount, self.amount_rank) = (Some(amount.to_owned()), rank);
        }
    }

    fn read_button(&mut self, node: &Node) {
        let label = Label::read(&node.name);
        if label.is_harmless() {
            self.buttons |= kinds(&node.name) & Kind::DISMISS;
        } else if node.role == Role::Button && (label.length > 0 || label.amount.is_some()) {
            self.buttons |= label.kinds;
            self.rivals += 1;
            self.has_priced_button |= label.amount.is_some();
            if let Some(amount) = label.amount.filter(|_| node.states.contains(States::PRESSED)) {
                self.offer_amount(&amount, 2);
            }
        }
    }

    fn read_field(&mut self, node: &Node) {
        let words = kinds(&node.name) | kinds(&node.hint);
        let fields = &mut self.fields;
        match node.field {
            Some(kind @ (FieldKind::Password | FieldKind::NewPassword)) => {
                fields.passwords += 1;
                fields.password_words |= words;
                fields.password_words |= if kind == FieldKind::NewPassword { Kind::NEW } else { Kind::empty() };
            }
            Some(FieldKind::CardNumber | FieldKind::CardCode) => fields.has_card = true,
            Some(FieldKind::BankAccount) => fields.has_account = true,
            Some(FieldKind::OneTimeCode) => fields.has_code = true,
            Some(FieldKind::Key) => fields.has_key = true,
            Some(FieldKind::Sealed) | None => {
                let words = if node.name.is_empty() { words | self.last_line } else { words };
                fields.ordinary += 1;
                fields.has_sum |= words.contains(Kind::TOTAL);
                self.asks_for |= words;
                // "Type DELETE to confirm" warns as any line does.
                self.text |= words & (Kind::DELETE | Kind::FOREVER | Kind::NO_UNDO | Kind::PARTY | Kind::PAYMENT);
                let value = plain_letters(&node.value);
                if words.contains(Kind::TOTAL) && value.contains(|c: char| c.is_ascii_digit()) {
                    self.offer_amount(value.trim(), 3);
                } else if let Some(amount) =
                    amounts(&value).next().filter(|sum| node.role == Role::Combobox || *sum == value.trim())
                {
                    self.offer_amount(amount, 1);
                }
            }
        }
    }

    /// A checkbox's words count where they acknowledge a warning or pick a price.
    fn read_option(&mut self, node: &Node) {
        let name = plain_letters(&node.name);
        let words = kinds(&name);
        if words.intersects(Kind::NO_UNDO | Kind::FOREVER | Kind::CHARGE) {
            self.text |= words;
        }
        if let Some(amount) = amounts(&name).next() {
            self.offer_amount(
                amount,
                if node.states.contains(States::CHECKED) && self.amount_rank < 2 { 2 } else { 1 },
            );
        }
    }

    pub fn says(&self, kinds: Kind) -> bool {
        self.text.intersects(kinds)
    }

    /// Has a subject of its own, so that the rest of the page says nothing about its button.
    pub fn stands_alone(&self) -> bool {
        self.is_dialog || self.fields.ordinary > 0 || self.says(Kind::DONE | Kind::NO_CHARGE | Kind::FREE)
    }

    /// Reports an outcome, and leaves nothing to decide.
    pub fn is_over(&self) -> bool {
        let fields = &self.fields;
        let wants_input = fields.passwords + fields.ordinary > 0 || fields.has_card || fields.has_code;
        let leads_with_it = (self.title | self.first_line).contains(Kind::DONE);
        let (may_decline, warns) = (self.buttons.contains(Kind::DISMISS), self.says(Kind::NO_UNDO | Kind::CHARGE));
        let is_open = wants_input || self.asks_question || may_decline && warns;
        !is_open && (leads_with_it || self.says(Kind::DONE) && !may_decline && !warns)
    }

    /// Shows where money goes, a secret being set, or that there is no way back.
    pub fn is_grave(&self) -> bool {
        let Fields { has_card, has_account, has_code, password_words, .. } = self.fields;
        self.has_sum() && (has_card || has_account || has_code || self.says(Kind::PARTY | Kind::TOTAL))
            || password_words.contains(Kind::CURRENT)
            || self.ends_a_secret
            || self.is_irreversible()
    }

    /// Speaks of a charge, a loss or a secret, so that even a link or a switch may bring it about.
    pub fn warns(&self) -> bool {
        self.is_grave()
            || self.says(Kind::CHARGE | Kind::LOSS | Kind::INVALID | Kind::NO_UNDO | Kind::FOREVER)
            || self.has_sum() && self.says(Kind::PAY | Kind::PAYMENT)
            || (self.title | self.text).intersects(ACCESS)
            || self.fields.passwords > 0
    }

    pub fn has_sum(&self) -> bool {
        self.amount.is_some() || self.fields.has_sum
    }

    /// Warns that there is no way back. "Deleted for good after 30 days in the trash" does not.
    pub fn is_irreversible(&self) -> bool {
        self.says(Kind::NO_UNDO | Kind::FOREVER) && !self.is_reversible()
    }

    pub fn is_reversible(&self) -> bool {
        // As in "Restore 3 deleted files?"
        let brings_back =
            self.title.contains(Kind::DISMISS | Kind::LOSS) && !self.title.intersects(Kind::DELETE | Kind::DESTROY);
        (brings_back || self.says(Kind::UNDOABLE)) && !self.says(Kind::NO_UNDO) && !self.title.contains(Kind::FOREVER)
    }
}
