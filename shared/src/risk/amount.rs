//! Finds sums of money in text.

const SIGNS: &[char] = &['$', '€', '£', '¥', '￥', '₽', '₩', '￦', '₹', '₺', '₴', '₪', '₫', '฿', '₿', '₱', '₦', '₸'];
const CODES: &[&str] = &[
    "USD", "EUR", "GBP", "JPY", "CNY", "RMB", "KRW", "RUB", "BRL", "MXN", "ARS", "COP", "CLP", "PEN", "CHF", "CAD",
    "AUD", "NZD", "HKD", "TWD", "SGD", "INR", "SEK", "NOK", "DKK", "PLN", "CZK", "ZAR", "AED", "BTC", "ETH", "USDT",
    "USDC", "SOL", "FCFA", "Rs", "Fr", "kr", "zł", "S/",
];
/// Written after the number, in any inflection.
const UNITS: &[&str] = &[
    "元", "円", "원", "万", "만원", "만 원", "천원", "块", "美元", "日元", "ドル", "달러", "руб", "р.", "долл", "евро",
    "euro", "Euro", "dollar", "dólar", "Dollar", "pound", "peso", "reais", "yen", "yuan", "won", "franc", "Franken",
];

/// The sums in `text` that are not zero, as written.
pub fn amounts(text: &str) -> impl Iterator<Item = &str> {
    let mut from = 0;
    std::iter::from_fn(move || {
        loop {
            let start = from + text[from..].find(|c: char| c.is_ascii_digit())?;
            let end = start + number_len(&text[start..]);
            from = end;
            if !text[start..end].contains(|c| matches!(c, '1'..='9')) {
                continue;
            }
            if let Some(length) = currency_before(&text[..start]) {
                return Some(&text[start - length..end]);
            }
            if let Some(length) = currency_after(&text[end..]) {
                return Some(&text[start..end + length]);
            }
        }
    })
}

fn number_len(text: &str) -> usize {
    let digits = |from: usize| text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let mut end = digits(0);
    while let Some(mark) = text[end..].chars().next() {
        let group = digits(end + mark.len_utf8());
        if !(matches!(mark, '.' | ',' | '\'' | '’' | '^') && group > 0 || mark == ' ' && group == 3) {
            break;
        }
        end += mark.len_utf8() + group;
    }
    end
}

fn currency_before(before: &str) -> Option<usize> {
    let trimmed = before.strip_suffix(' ').unwrap_or(before);
    let is_capital = |c: char| c.is_ascii_uppercase();
    let rest = match trimmed.strip_suffix(SIGNS) {
        // As in "R$" and "US$".
        Some(rest) if rest.len() - rest.trim_end_matches(is_capital).len() <= 2 => rest.trim_end_matches(is_capital),
        Some(rest) => rest,
        None => CODES
            .iter()
            .find_map(|code| trimmed.trim_end_matches('.').strip_suffix(code))
            .filter(|rest| !rest.ends_with(|c: char| c.is_ascii_alphabetic()))?,
    };
    Some(before.len() - rest.len())
}

fn currency_after(after: &str) -> Option<usize> {
    let trimmed = after.strip_prefix(' ').unwrap_or(after);
    let in_word = |c: char| c.is_ascii_alphabetic() || ('а'..='я').contains(&c);
    let code = || CODES.iter().find_map(|code| trimmed.strip_prefix(code)).filter(|rest| !rest.starts_with(in_word));
    let unit = || {
        let rest = UNITS.iter().find_map(|unit| trimmed.strip_prefix(unit))?;
        // 万 is ten thousand of anything.
        if trimmed.starts_with('万') {
            rest.strip_prefix(['円', '元'])
        } else {
            Some(rest.trim_start_matches(in_word))
        }
    };
    trimmed.strip_prefix(SIGNS).or_else(code).or_else(unit).map(|rest| after.len() - rest.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_are_found_as_written() {
        for sum in [
            "$1,250.00",
            "R$ 99,90",
            "1.250,00 €",
            "3 490 ₽",
            "500 рублей",
            "CHF 1'200",
            "45,00 EUR",
            "8万円",
            "49^99 €",
        ] {
            assert_eq!(amounts(&format!("Order 12: {sum}, thanks")).collect::<Vec<_>>(), [sum]);
        }
        assert_eq!(amounts("$0.00 for 3 items, 5万人, 2 SOLD").next(), None);
    }
}
