//! `@file`: flags kept in a file beside an asset.

use crate::file_system::FileSystem;
use crate::message::UsageError;
use anyhow::{Result, bail};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// A command line with each `@file` replaced by the flags in that file.
#[derive(Debug, Default)]
pub struct ExpandedArguments {
    /// The arguments.
    pub words: Vec<OsString>,
    /// The flag files that were read, which are inputs like any other.
    pub flag_file_paths: Vec<PathBuf>,
    /// The flag files that are being read, outermost first.
    include_stack: Vec<PathBuf>,
}

impl ExpandedArguments {
    /// Expands `words`, reading flag files from `file_system`.
    pub fn new(
        words: impl IntoIterator<Item = OsString>,
        file_system: &dyn FileSystem,
    ) -> Result<Self> {
        let mut expanded = Self::default();
        words
            .into_iter()
            .try_for_each(|word| expanded.push_word(word, file_system))?;
        Ok(expanded)
    }

    fn push_word(&mut self, word: OsString, file_system: &dyn FileSystem) -> Result<()> {
        let is_value = (self.words.last()).is_some_and(|last| last == "-o" || last == "--output");
        let path = (word.to_str().and_then(|word| word.strip_prefix('@')))
            .map(PathBuf::from)
            // A picture may really be called `@2x.png`.
            .filter(|_| !is_value && file_system.read_file(Path::new(&word)).is_err());
        let Some(path) = path else {
            self.words.push(word);
            return Ok(());
        };
        if self.include_stack.contains(&path) {
            bail!(UsageError(format!(
                "{0}: this flag file includes itself; remove @{0} from it",
                path.display()
            )));
        }
        let bytes = file_system.read_file(&path)?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let words = split_words(&text)
            .map_err(|cause| UsageError(format!("{}: {cause}", path.display())))?;
        self.flag_file_paths.push(path.clone());
        self.include_stack.push(path);
        words
            .into_iter()
            .try_for_each(|word| self.push_word(word.into(), file_system))?;
        self.include_stack.pop();
        Ok(())
    }
}

/// The words of a flag file. A shell's rules would mangle `art\day.png`, `bob's.png` and `#ff8800`.
fn split_words(text: &str) -> Result<Vec<String>, String> {
    let mut words: Vec<String> = Vec::new();
    for (number, line) in text.replace("\r\n", "\n").split(['\r', '\n']).enumerate() {
        let line = line.trim();
        let mut rest = line;
        while !matches!(rest, "" | "\\") {
            let first = rest.split_whitespace().next().unwrap_or_default();
            let expects_value = words.last().is_some_and(|last| {
                last.starts_with("--") && !last.contains('=') || is_color_list(last)
            });
            let starts_comment = rest.len() == line.len() && first != line;
            if rest.starts_with('#') && (starts_comment || !expects_value || !is_color_list(first))
            {
                break;
            }
            let word = take_word(&mut rest);
            words.push(word.ok_or(format!("line {}: a quote is not closed", number + 1))?);
            rest = rest.trim_start();
        }
    }
    Ok(words)
}

fn is_color_list(word: &str) -> bool {
    let first = word.split([',', ':']).next().unwrap_or_default();
    first.starts_with('#') && first.parse::<palweave::Rgba>().is_ok()
}

/// Takes one word off the front of `rest`; `None` if a quote is not closed.
fn take_word(rest: &mut &str) -> Option<String> {
    let mut word = String::new();
    while let Some(next) = rest.chars().next().filter(|c| !c.is_whitespace()) {
        *rest = &rest[next.len_utf8()..];
        let opens_quote =
            next == '"' || next == '\'' && (word.is_empty() || word.ends_with(['=', ':']));
        if opens_quote {
            let (quoted, after) = rest.split_once(next)?;
            word.push_str(quoted);
            *rest = after;
        } else if next == '\\' && rest.starts_with([' ', '"', '\'', '#']) {
            word.push_str(&rest[..1]);
            *rest = &rest[1..];
        } else {
            word.push(next);
        }
    }
    Some(word)
}

#[cfg(test)]
mod tests {
    use super::split_words;

    #[test]
    fn quotes_comments_and_backslashes_split_correctly() {
        let cases: [(&str, &[&str]); 8] = [
            ("# comment\r--a\r# more\rb", &["--a", "b"]),
            ("--a 1  -b\r\n\r\n\tc \\\n d", &["--a", "1", "-b", "c", "d"]),
            ("# it's\n--a # add\n#bad idea\nb #bad", &["--a", "b"]),
            (
                "--to #f80 --to\n#000000\n--lock 0=#fff",
                &["--to", "#f80", "--to", "#000000", "--lock", "0=#fff"],
            ),
            (
                r#""a b" 'c "d' --e='f g' """#,
                &["a b", "c \"d", "--e=f g", ""],
            ),
            (r"art\day.png my\ sky.png", &[r"art\day.png", "my sky.png"]),
            ("bob's.png $2A é", &["bob's.png", "$2A", "é"]),
            ("", &[]),
        ];
        for (text, words) in cases {
            assert_eq!(split_words(text).unwrap(), words, "{text}");
        }
        assert!(split_words("a\n\"b").unwrap_err().contains("line 2"));
    }
}
