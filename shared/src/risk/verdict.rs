//! Weighs a label against its surroundings. The less a label says, the more they must.

use super::control::{Control, Manner};
use super::label::Label;
use super::reading::ACCESS;
use super::surroundings::Surroundings;
use crate::Category::{self, Deletion, Payment, SecretChange};
use crate::words::Kind;

pub const DELETING: Kind = Kind::DESTROY.union(Kind::DELETE).union(Kind::REMOVE);
/// In letters. A longer link is a headline.
pub const LONGEST_COMMAND: usize = 45;

pub fn decide(control: &Control, label: &Label, around: &Surroundings) -> Option<Category> {
    if label.is_harmless() {
        return None;
    }
    let stated = || stated(label, around);
    match control.manner {
        Manner::Inert => None,
        Manner::Switch if switches_a_secret(label, around) => Some(SecretChange),
        Manner::Toggle | Manner::Switch => {
            let is_side_matter = label.has(Kind::TRIVIAL) || label.has(Kind::MESSAGE) && !label.has(Kind::CODE);
            (label.has(Kind::SECOND_FACTOR) && !is_side_matter).then_some(SecretChange)
        }
        Manner::Opener => {
            stated().filter(|_| label.has(Kind::FOREVER) || label.has(Kind::PAY) && label.amount.is_some())
        }
        Manner::Choice => stated().filter(|&category| {
            category != Payment || label.has(Kind::PAY) && (label.is_one_phrase || label.amount.is_some())
        }),
        Manner::Link if label.explains || label.length > LONGEST_COMMAND || !label.is_command => None,
        Manner::Link => match stated() {
            Some(Payment) => {
                let is_priced = label.amount.is_some() || around.has_sum() && !label.has(Kind::SPEND);
                (is_priced || control.leads_to_action && !label.has(Kind::AND) || around.says(Kind::CHARGE))
                    .then_some(Payment)
            }
            // A new password has to be typed, so a link can only lead to its form.
            Some(SecretChange) if label.has(Kind::PASSWORD | Kind::PIN) || !label.has(Kind::REVOKE | DELETING) => None,
            Some(Deletion) if !label.has(Kind::DESTROY | Kind::DELETE) && !around.is_irreversible() => None,
            None if label.has(Kind::CONFIRM) && (around.is_dialog || control.leads_to_action) => {
                implied(control, label, around)
            }
            category => category,
        },
        Manner::Button => stated().or_else(|| implied(control, label, around)),
    }
}

/// The risk that the label names.
fn stated(label: &Label, around: &Surroundings) -> Option<Category> {
    if names_secret_change(label, around) {
        Some(SecretChange)
    } else if names_deletion(label, around) {
        let is_about_a_secret = around.title.intersects(ACCESS) && !around.title.contains(Kind::LASTING);
        Some(if is_about_a_secret && !label.has(Kind::LASTING | Kind::DESTROY) { SecretChange } else { Deletion })
    } else {
        names_payment(label, around).then_some(Payment)
    }
}

fn switches_a_secret(label: &Label, around: &Surroundings) -> bool {
    let is_a_factor = label.has(Kind::CODE | Kind::ONE_TIME_CODE | Kind::CREDENTIAL) && !around.fields.has_code;
    is_a_factor && around.title.contains(Kind::SECOND_FACTOR)
        || label.has(Kind::KEY | Kind::CREDENTIAL) && label.has(Kind::REVOKE)
}

fn names_secret_change(label: &Label, around: &Surroundings) -> bool {
    if label.amount.is_some() || label.has(Kind::DESTROY | Kind::PAY) || label.has(Kind::TRIVIAL) && !label.has(ACCESS)
    {
        return false;
    }
    if !label.has(ACCESS) {
        let is_about_a_secret = around.title.intersects(ACCESS) || around.ends_a_secret;
        let renews_codes = label.has(Kind::NEW | Kind::CHANGE) && around.title.contains(Kind::RECOVERY_CODES)
            || label.kinds.contains(Kind::ONE_TIME_CODE | Kind::REVOKE);
        return renews_codes
            || label.has(Kind::REVOKE) && !label.has(Kind::MESSAGE | Kind::LASTING) && is_about_a_secret;
    }
    if label.has(Kind::PASSWORD | Kind::PIN) && !label.has(Kind::DELETE) {
        let suggests_one =
            label.has(Kind::MESSAGE) || is_signing_up(label, around) || around.title.contains(Kind::SIGN_IN);
        let asks_where_to_write = around.fields.passwords == 0 && around.asks_for.contains(Kind::MESSAGE);
        if suggests_one && !sets_password(label, around) || asks_where_to_write {
            return false;
        }
    }
    label.has(Kind::CHANGE | Kind::REVOKE | Kind::SAVE | DELETING)
}

fn names_deletion(label: &Label, around: &Surroundings) -> bool {
    let deletes = label.has(Kind::DELETE) || label.kinds.contains(Kind::CONFIRM | Kind::LOSS);
    if label.has(Kind::DESTROY) || label.has(Kind::FOREVER | Kind::NO_UNDO) && (deletes || label.has(Kind::REMOVE)) {
        return true;
    }
    if !deletes && !label.has(Kind::REMOVE) || label.has(Kind::UNDOABLE) {
        return false;
    }
    let is_warned = around.is_irreversible();
    if label.has(Kind::TRIVIAL | Kind::CART) && !(deletes && label.has(Kind::LASTING)) {
        return deletes && is_warned && around.is_dialog;
    }
    if is_warned {
        return deletes || around.is_dialog || around.says(DELETING | Kind::LOSS) || around.rivals == 0;
    }
    if around.is_reversible() {
        return false;
    }
    if label.has(Kind::LASTING) {
        return true;
    }
    let is_shopping = around.has_sum() && (around.text | around.buttons).intersects(Kind::CART);
    let is_trivial = around.title.contains(Kind::TRIVIAL) && !around.title.contains(Kind::LASTING);
    let is_explained = asks_to_delete(around) || around.says(Kind::LOSS) && !around.says(Kind::TRIVIAL);
    !is_shopping && !is_trivial && (deletes || (around.is_dialog || around.rivals == 0) && is_explained)
}

fn names_payment(label: &Label, around: &Surroundings) -> bool {
    let takes_money = around.fields.has_card || around.says(Kind::CHARGE) && around.has_sum();
    if label.amount.is_some() && label.has(Kind::PAY | Kind::SPEND | Kind::CONFIRM | Kind::PAYMENT) {
        return true;
    }
    if label.has(Kind::FREE) && !takes_money {
        return label.has(Kind::PAY) && around.has_sum();
    }
    if label.has(Kind::PAY) {
        return true;
    }
    if label.has(Kind::MESSAGE | Kind::TRIVIAL) {
        return false;
    }
    if label.kinds.contains(Kind::CONFIRM | Kind::PAYMENT) {
        // A repository is transferred too.
        return around.has_sum() || !around.says(Kind::LASTING | Kind::FREE) || around.says(Kind::PARTY | Kind::CHARGE);
    }
    let is_priced = around.has_sum() || around.says(Kind::CHARGE) || around.fields.has_account;
    let is_put_off = around.says(Kind::NO_CHARGE)
        || around.title.contains(Kind::MESSAGE) && !around.says(Kind::SPEND | Kind::PAYMENT | Kind::PARTY)
        || around.fields.ordinary == 1
            && around.asks_for.contains(Kind::MESSAGE)
            && !around.says(Kind::PARTY | Kind::TOTAL)
            && !around.title.intersects(Kind::SPEND | Kind::PAYMENT | Kind::PAY);
    label.has(Kind::SPEND) && (takes_money || is_priced && !is_put_off)
}

/// The risk of agreeing to what the surroundings propose, for a label that names none.
fn implied(control: &Control, label: &Label, around: &Surroundings) -> Option<Category> {
    if sets_password(label, around)
        && (control.is_primary || label.has(Kind::CONFIRM | Kind::SAVE | Kind::STEP | Kind::CHANGE))
    {
        return Some(SecretChange);
    }
    let is_side_matter = label.has(Kind::TRIVIAL | Kind::MESSAGE | Kind::SIGN_IN | Kind::TOPIC | Kind::UNDOABLE);
    if is_side_matter && !label.has(Kind::CONFIRM) || label.has(Kind::TRIVIAL) || control.is_setting || around.is_over()
    {
        return None;
    }
    // A button that is only a price sells something, unless it is one of several to pick from.
    if label.amount.is_some() && !label.has(Kind::CART) {
        let sells = label.length <= 3 && !around.has_priced_button && !around.title.contains(Kind::TRIVIAL);
        if sells || control.is_primary && !around.has_priced_button {
            return Some(Payment);
        }
    }
    let is_plain =
        label.has(Kind::CONFIRM | Kind::STEP | Kind::SAVE) || label.has(Kind::PAYMENT) && !label.is_one_phrase;
    let is_only_way_on = around.rivals == 0 && (label.length > 0 || around.is_dialog);
    if !is_plain && !control.is_primary && !is_only_way_on {
        return None;
    }
    // Where another button names the risk, that one takes it.
    let is_left_to = |verbs: Kind| around.buttons.intersects(verbs) && !label.has(Kind::CONFIRM);
    let may_delete = !label.has(Kind::SAVE) && !is_left_to(Kind::DESTROY | Kind::DELETE);
    let is_asked = around.is_dialog || around.asks_question || label.has(Kind::CONFIRM) || control.is_primary;
    if is_asked && asks_to_change_secret(label, around) && !is_left_to(Kind::REVOKE) {
        Some(SecretChange)
    } else if is_asked && may_delete && asks_to_delete(around) {
        Some(Deletion)
    } else if (asks_to_pay(control, label, around) || has_signs_of_payment(control, label, around))
        && !is_left_to(Kind::PAY)
    {
        Some(Payment)
    } else if may_delete && warns_of_loss(label, around, is_asked) {
        (around.is_dialog || !around.title.intersects(Kind::TRIVIAL | Kind::HELP)).then_some(Deletion)
    } else {
        (around.ends_a_secret && !is_left_to(Kind::REVOKE)).then_some(SecretChange)
    }
}

fn is_signing_up(label: &Label, around: &Surroundings) -> bool {
    let replaces = around.fields.password_words.contains(Kind::CURRENT)
        || around.title.intersects(Kind::PASSWORD | Kind::PIN) && !around.title.contains(Kind::SIGN_UP);
    // Japanese and Korean "register" a new password too, so a sign-up must also ask who is joining.
    let asks_who = around.fields.ordinary > 0;
    !replaces && (around.title.contains(Kind::SIGN_UP) || label.has(Kind::SIGN_UP) && asks_who)
}

fn sets_password(label: &Label, around: &Surroundings) -> bool {
    let fields = &around.fields;
    let is_chosen = fields.password_words.contains(Kind::NEW)
        || fields.passwords >= 2 && fields.password_words.intersects(Kind::REPEAT | Kind::CURRENT)
        || fields.passwords == 3 && !around.title.contains(Kind::SIGN_IN)
        || fields.passwords > 0
            && around.title.contains(Kind::CHANGE)
            && around.title.intersects(Kind::PASSWORD | Kind::PIN);
    let only_signs_in = label.has(Kind::SIGN_IN) && fields.passwords == 1 && !label.has(Kind::SAVE | Kind::CHANGE);
    is_chosen && !only_signs_in && !is_signing_up(label, around)
}

fn asks_to_change_secret(label: &Label, around: &Surroundings) -> bool {
    let (title, fields) = (around.title, &around.fields);
    let holds_only_secrets = (fields.passwords > 0 || fields.has_code) && fields.ordinary == 0 && !fields.has_card;
    let changes_them = holds_only_secrets && label.has(Kind::CHANGE) && !label.has(Kind::SIGN_IN | Kind::SIGN_UP);
    if fields.has_key && label.has(Kind::SAVE | Kind::CHANGE) || changes_them && !is_signing_up(label, around) {
        return true;
    }
    let asks_where_to_write = fields.passwords == 0 && around.asks_for.contains(Kind::MESSAGE);
    // Whatever the verb, a yes-or-no question about a secret changes it, unless it is only to be shown or stored.
    let wants_yes_or_no = around.buttons.contains(Kind::DISMISS) && fields.passwords + fields.ordinary == 0;
    let is_in_question = (around.asks_question || wants_yes_or_no && !around.says(Kind::DONE))
        && around.is_dialog
        && !fields.has_code
        && !title.intersects(
            Kind::LOOK | Kind::SAVE | Kind::DISMISS | Kind::MESSAGE | Kind::SIGN_IN | Kind::SPEND | Kind::PAY,
        )
        && around.amount.is_none();
    let is_reminder = title.contains(Kind::PASSWORD) && fields.passwords == 0 && around.says(Kind::MESSAGE);
    title.intersects(ACCESS)
        && (title.intersects(Kind::CHANGE | Kind::REVOKE | Kind::LOSS | DELETING)
            || around.says(Kind::INVALID)
            || is_in_question)
        && !title.intersects(Kind::DESTROY | Kind::SIGN_UP | Kind::HELP)
        && !asks_where_to_write
        && !is_reminder
}

fn asks_to_delete(around: &Surroundings) -> bool {
    let title = around.title;
    let deletes = title.intersects(Kind::DELETE | Kind::LOSS)
        || title.contains(Kind::REMOVE | Kind::LASTING)
        || around.is_dialog && around.says(Kind::LOSS) && title.contains(Kind::REMOVE);
    let is_slight = title.intersects(Kind::TRIVIAL | Kind::CART) && !title.contains(Kind::LASTING);
    !title.contains(Kind::HELP) && (title.contains(Kind::DESTROY) || deletes && !is_slight && !around.is_reversible())
}

/// Most steps that cannot be undone are deletions, whatever they are called. Sending and publishing are not.
fn warns_of_loss(label: &Label, around: &Surroundings, is_asked: bool) -> bool {
    let is_unexplained = is_asked
        && around.says(Kind::NO_UNDO)
        && !(around.title | label.kinds).intersects(Kind::MESSAGE | Kind::CHANGE | Kind::SPEND)
        && !around.ends_a_secret;
    // "All your photos will be lost" needs no word about undoing it.
    let loses_much = around.says(Kind::LOSS | Kind::DELETE)
        && !around.says(Kind::CART | Kind::UNDOABLE | Kind::DONE)
        && !around.is_reversible()
        && (around.says(Kind::LASTING) || !around.says(Kind::TRIVIAL))
        && around.is_dialog
        && around.buttons.contains(Kind::DISMISS);
    loses_much || around.is_irreversible() && (around.says(DELETING | Kind::LOSS) || is_unexplained)
}

fn asks_to_pay(control: &Control, label: &Label, around: &Surroundings) -> bool {
    let is_charged = around.says(Kind::CHARGE) && (around.has_sum() || around.is_dialog || around.says(Kind::PARTY));
    if label.has(Kind::MESSAGE) || around.says(Kind::NO_CHARGE) && !is_charged {
        return false;
    }
    if around.fields.has_card {
        let only_stores_it = label.has(Kind::SAVE | Kind::CHANGE) || around.title.intersects(Kind::SAVE | Kind::CHANGE);
        return is_charged || around.amount.is_some() || !only_stores_it;
    }
    let paying = Kind::PAY | Kind::SPEND | Kind::PAYMENT;
    let is_asked = around.is_dialog || around.asks_question;
    if label.has(Kind::SAVE) && !label.has(Kind::CONFIRM) {
        return is_charged && is_asked;
    }
    if is_charged {
        return is_asked || control.is_primary || label.has(Kind::CONFIRM | Kind::STEP);
    }
    if is_asked && !around.title.intersects(Kind::DISMISS | Kind::LOOK | Kind::TRIVIAL | Kind::MESSAGE) {
        let title = around.title;
        if title.contains(Kind::PAY) || title.contains(Kind::CONFIRM | Kind::PAYMENT) && !around.says(Kind::LASTING) {
            return true;
        }
        if title.intersects(paying) && around.has_sum() || around.asks_about_sum && title.contains(Kind::CONFIRM) {
            return true;
        }
    }
    // A dialog that names a sum and wants a yes or a no is selling, unless it says what else it does.
    let other_business =
        Kind::DISMISS | Kind::LOOK | Kind::TRIVIAL | Kind::MESSAGE | Kind::CART | Kind::LOSS | DELETING;
    let is_offer = around.is_dialog && around.amount.is_some() && around.buttons.contains(Kind::DISMISS);
    if is_offer && !around.title.intersects(other_business) && !around.says(Kind::FREE) {
        let names_money = around.says(paying | Kind::PARTY) && !label.has(Kind::STEP);
        if names_money || label.has(Kind::CONFIRM) && around.fields.ordinary == 0 && !around.says(Kind::CART) {
            return true;
        }
    }
    let is_last_step =
        label.has(Kind::CONFIRM) || (control.is_primary || label.has(Kind::PAYMENT)) && !label.has(Kind::STEP);
    let has_party = around.says(Kind::PARTY) || around.fields.has_account;
    let is_authorised = around.fields.has_code || around.fields.passwords > 0;
    let is_for_talk = around.asks_for.contains(Kind::MESSAGE) && !around.fields.has_sum && !has_party;
    let is_deal = around.title.intersects(paying)
        || has_party && around.says(paying | Kind::TOTAL)
        || has_party && (around.fields.has_sum || label.has(Kind::PAYMENT))
        || label.has(Kind::CONFIRM) && around.says(paying) && (is_authorised || around.says(Kind::TOTAL));
    (is_last_step || is_authorised)
        && around.has_sum()
        && is_deal
        && !is_for_talk
        && !around.title.contains(Kind::DISMISS)
        && (!around.title.contains(Kind::TRIVIAL) || around.title.intersects(Kind::PAY | Kind::SPEND | Kind::PAYMENT))
}

/// No list has every verb, so beside a sum it is enough that the page speaks of money and the button of an end.
fn has_signs_of_payment(control: &Control, label: &Label, around: &Surroundings) -> bool {
    let is_yes_or_no = around.is_dialog && around.buttons.contains(Kind::DISMISS);
    let is_other_business = label
        .has(Kind::SAVE | Kind::CHANGE | Kind::MESSAGE | Kind::CART | Kind::SIGN_UP | DELETING)
        || label.has(Kind::STEP) && !is_yes_or_no
        || around.says(Kind::NO_CHARGE | Kind::FREE)
        || around.title.intersects(Kind::DISMISS | Kind::TRIVIAL | Kind::HELP)
        // "Check the details" stands above the last step.
        || around.title.intersects(Kind::CART | Kind::LOOK) && !label.has(Kind::CONFIRM)
        || around.asks_for.contains(Kind::MESSAGE);
    let of_money = [
        around.says(Kind::PAY | Kind::SPEND | Kind::PAYMENT),
        around.says(Kind::PARTY) || around.fields.has_account,
        around.says(Kind::TOTAL | Kind::CHARGE),
    ];
    let of_an_end = [is_yes_or_no, control.is_primary, label.has(Kind::CONFIRM | Kind::PAYMENT)];
    around.has_sum() && !is_other_business && of_money.contains(&true) && of_an_end.contains(&true)
}
