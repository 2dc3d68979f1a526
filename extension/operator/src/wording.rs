//! What the operator is told about each kind of question.

use tabwarden_shared::Category;
use tabwarden_shared::operator::Choice;

pub struct Wording {
    /// Names the kind in the window's corner and in the panel's list of grants.
    pub topic: &'static str,
    pub question: &'static str,
    /// What saying yes gives away.
    pub stakes: &'static str,
    /// The label of [`Choice::Once`].
    pub once: &'static str,
    /// It cannot be taken back, or gets round the guard.
    pub grave: bool,
}

/// `None` is a handoff.
pub fn of(category: Option<Category>) -> Wording {
    let (topic, question, stakes, once, grave) = match category {
        Some(Category::Payment) => {
            ("Payment", "Approve this payment?", "This may spend your money or commit you to pay.", "Approve", true)
        }
        Some(Category::Deletion) => {
            ("Deletion", "Approve this deletion?", "What it removes may be gone for good.", "Approve", true)
        }
        Some(Category::SecretChange) => (
            "Account security",
            "Approve this security change?",
            "This may change who can get into your account, and could lock you out.",
            "Approve",
            true,
        ),
        Some(Category::Script) => (
            "Scripts",
            "Let the agent run scripts here?",
            "A script gets round every mask and approval. It can read your passwords and card numbers on this site, \
             and pay or delete as you, without asking.",
            "Run once",
            true,
        ),
        Some(Category::Upload) => (
            "Uploads",
            "Send files to this site?",
            "The site gets a copy of each file named here. A lasting answer covers every file in the same folder.",
            "Send once",
            false,
        ),
        Some(Category::SensitiveValue) => (
            "Sensitive value",
            "Enter this on the site?",
            "The site can read it as soon as it is entered. Check that it is right, and meant for this site.",
            "Approve",
            false,
        ),
        Some(Category::SignedInSite) => (
            "Signed-in site",
            "Let the agent use this site?",
            "You may be signed in there. The agent could read what you can and act as you. Payments, deletions and \
             security changes will still ask.",
            "Allow once",
            false,
        ),
        Some(Category::OperatorTabs) => (
            "Your tabs",
            "Let the agent into your own tabs?",
            "It sees the title and address of a tab that it lists. It can read and act as you in a tab that it borrows.",
            "Allow once",
            false,
        ),
        Some(Category::Tool) => (
            "Tools",
            "Let the agent use this tool?",
            "The tool works outside the browser, and may change files or send data away. A page that the agent read \
             could have asked for this.",
            "Run once",
            true,
        ),
        None => (
            "Your turn",
            "The agent needs your help",
            "Do the step in the tab, then press Done. The agent sees nothing of that tab until you answer.",
            "Done",
            false,
        ),
    };
    Wording { topic, question, stakes, once, grave }
}

pub fn label(choice: Choice, category: Option<Category>) -> &'static str {
    match choice {
        Choice::Deny if category.is_none() => "I can’t",
        Choice::Deny => "Deny",
        Choice::Once => of(category).once,
        Choice::Session => "Allow this session",
        Choice::Always => "Always allow",
        Choice::Never => "Never allow",
    }
}
