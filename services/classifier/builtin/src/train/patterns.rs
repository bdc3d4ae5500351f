//! Patterns: one line that stands for many. `{a/b}` is a choice, and `$name` a named one.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::augment::pick;

/// The named choices of one file.
#[derive(Default)]
pub(super) struct Choices<'a>(BTreeMap<&'a str, &'a str>);

/// A name that is used within itself would never end.
const DEEPEST: usize = 16;

impl<'a> Choices<'a> {
    /// Takes in a line of the form `$name = a/b`, and says whether it was one.
    pub(super) fn define(&mut self, line: &'a str) -> bool {
        let definition = line.strip_prefix('$').and_then(|line| line.split_once(" = "));
        let definition =
            definition.filter(|(name, _)| name.chars().all(|c| c.is_ascii_lowercase()));
        self.0.extend(definition);
        definition.is_some()
    }

    /// One of the lines that a pattern stands for. None if a brace is unmatched or a name unknown.
    pub(super) fn draw(&self, pattern: &str, rng: &mut Rng) -> Option<String> {
        let text = self.expand(pattern, rng, DEEPEST)?;
        Some(Vec::from_iter(text.split_whitespace()).join(" ").replace(" ,", ","))
    }

    fn expand(&self, pattern: &str, rng: &mut Rng, depth: usize) -> Option<String> {
        let (mut text, mut rest) = (String::new(), pattern);
        while let Some(at) = rest.find(['{', '$']) {
            let after = &rest[at + 1..];
            let (options, end) = if rest[at..].starts_with('{') {
                let end = outermost(after, '}').next()?;
                (&after[..end], end + 1)
            } else {
                let end = after.find(|c: char| !c.is_ascii_lowercase()).unwrap_or(after.len());
                (*self.0.get(&after[..end])?, end)
            };
            text += &rest[..at];
            text += &self.expand(choose(options, rng), rng, depth.checked_sub(1)?)?;
            rest = &after[end..];
        }
        (!rest.contains('}')).then(|| text + rest)
    }
}

fn choose<'a>(options: &'a str, rng: &mut Rng) -> &'a str {
    let ends: Vec<usize> = outermost(options, '/').chain([options.len()]).collect();
    let chosen = pick(ends.len(), rng);
    &options[chosen.checked_sub(1).map_or(0, |before| ends[before] + 1)..ends[chosen]]
}

/// Where `mark` stands outside any inner braces.
fn outermost(text: &str, mark: char) -> impl Iterator<Item = usize> {
    let mut depth = 0;
    text.char_indices().filter_map(move |(at, c)| {
        let is_outermost = depth == 0 && c == mark;
        depth += i32::from(c == '{') - i32::from(c == '}');
        is_outermost.then_some(at)
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_pattern_stands_for_each_of_its_choices() {
        let (mut choices, mut rng) = (Choices::default(), Rng::with_seed(1));
        assert!(choices.define("$it = it/the {cash/money}"));
        assert!(!choices.define("$it came"));
        let drawn: BTreeSet<_> =
            (0..200).flat_map(|_| choices.draw("{/no, }$it", &mut rng)).collect();
        let expected = ["it", "no, it", "no, the cash", "no, the money", "the cash", "the money"];
        assert_eq!(Vec::from_iter(drawn), expected);
    }

    #[test]
    fn a_malformed_pattern_is_refused() {
        let mut choices = Choices::default();
        choices.define("$again = $again");
        for pattern in ["{a/b", "a}", "$unknown", "$again"] {
            assert_eq!(choices.draw(pattern, &mut Rng::with_seed(1)), None, "{pattern}");
        }
    }
}
