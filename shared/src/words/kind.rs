//! What a phrase can mean. Each kind is a `[SECTION]` of the word lists.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Kind: u64 {
        // Names of secrets.
        const PASSWORD = 1;
        const PIN = 1 << 1;
        const CARD_NUMBER = 1 << 2;
        const CARD_CODE = 1 << 3;
        const ONE_TIME_CODE = 1 << 4;
        const BANK_ACCOUNT = 1 << 5;
        const KEY = 1 << 6;
        const RECOVERY_CODES = 1 << 7;
        const SEED_PHRASE = 1 << 8;
        /// A bare "code": secret only beside words of [`Self::VERIFYING`].
        const CODE = 1 << 9;
        const VERIFYING = 1 << 10;
        const NEW = 1 << 11;
        /// Next to a secret's name, makes it a fact about the secret: "token name", "password hint".
        const ABOUT = 1 << 12;
        /// Only looks like a secret's name: "promo code", "public key".
        const PUBLIC = 1 << 13;

        // Secrets in text.
        /// Joins a name to its value: "is".
        const IS = 1 << 14;
        /// Stands where a value could: "required", "hidden".
        const NO_VALUE = 1 << 15;
        /// Names a number that is no secret: "order", "tracking".
        const REFERENCE = 1 << 16;

        // Payments.
        /// Pays outright: "buy now".
        const PAY = 1 << 17;
        /// Pays where there is a price: "subscribe", "transfer".
        const SPEND = 1 << 18;
        /// The noun: "payment", "order".
        const PAYMENT = 1 << 19;
        /// Says that money will be taken.
        const CHARGE = 1 << 20;
        /// Says that this step takes none.
        const NO_CHARGE = 1 << 21;
        const FREE = 1 << 22;
        /// Names the sum: "total", "amount".
        const TOTAL = 1 << 23;
        /// Names where money goes or comes from: "recipient", "Visa ending in".
        const PARTY = 1 << 24;
        const CART = 1 << 25;

        // Deletions.
        /// Deletes for good, whatever stands around it: "empty trash", "close account".
        const DESTROY = 1 << 26;
        /// Deletes, unless the thing is trivial or can be brought back.
        const DELETE = 1 << 27;
        /// Deletes only a lasting thing, or under a warning: "remove", "clear".
        const REMOVE = 1 << 28;
        /// Speaks of deleting without commanding it: "deletion", "will be lost".
        const LOSS = 1 << 29;
        /// A thing whose loss matters: "account", "database".
        const LASTING = 1 << 30;
        /// A thing whose loss does not: "filter", "coupon".
        const TRIVIAL = 1 << 31;
        const FOREVER = 1 << 32;
        const NO_UNDO = 1 << 33;
        const UNDOABLE = 1 << 34;

        // Changes of secrets.
        const CHANGE = 1 << 35;
        /// Ends or replaces a secret, also where only the surroundings name it: "revoke", "regenerate".
        const REVOKE = 1 << 36;
        /// A means of access that no field holds: "passkey", "SSH key".
        const CREDENTIAL = 1 << 37;
        const SECOND_FACTOR = 1 << 38;
        /// Says that something will stop working.
        const INVALID = 1 << 39;
        const SIGN_UP = 1 << 40;
        const SIGN_IN = 1 << 41;
        const REPEAT = 1 << 42;
        const CURRENT = 1 << 43;

        // Labels of any control.
        /// Agrees to whatever is asked: "OK", "submit".
        const CONFIRM = 1 << 44;
        /// Goes on, often to a further step: "next".
        const STEP = 1 << 45;
        const SAVE = 1 << 46;
        const DISMISS = 1 << 47;
        /// A verb that commits to nothing: "view", "copy", "add to cart".
        const LOOK = 1 << 48;
        /// Marks an explanation: "how to", "policy".
        const HELP = 1 << 49;
        /// Turns the word beside it into a subject: "purchase history".
        const TOPIC = 1 << 50;
        /// What is sent or ordered without money: "message", "newsletter".
        const MESSAGE = 1 << 51;
        const AND = 1 << 52;
        /// Says that it has already happened, or failed.
        const DONE = 1 << 53;
        /// Only looks risky: "order by".
        const PLAIN = 1 << 54;

        /// What a secret opens or belongs to, for text that never names the secret: "account", "archive".
        const GUARDED = 1 << 55;
        /// The button beside a chat's box.
        const SEND = 1 << 56;
    }
}

impl Kind {
    /// The sections that the page's module embeds.
    pub const FIELD_WORDS: Self = Self::from_bits_retain(Self::IS.bits() - 1);
    pub const SECRET_NAMES: Self = Self::from_bits_retain(Self::CODE.bits() - 1);
    /// A phrase of these kinds hides the shorter phrases inside it.
    pub const COVERING: Self =
        Self::PUBLIC.union(Self::PLAIN).union(Self::DESTROY).union(Self::NO_UNDO).union(Self::NO_CHARGE);
}
