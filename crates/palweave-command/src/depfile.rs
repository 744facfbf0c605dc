//! `--depfile`: the rule that tells Make or Ninja when to run the command again.

use crate::message::UsageError;
use anyhow::{Result, bail};
use palweave::pipeline::OutputFile;
use std::path::{Path, PathBuf};

/// `outputs: inputs`, and an empty rule for each input so that deleting one does not stop Make.
pub(crate) fn format_rule(outputs: &[OutputFile], inputs: &[PathBuf]) -> Result<String> {
    let outputs = outputs
        .iter()
        .map(|file| escape_path(&file.path))
        .collect::<Result<Vec<_>>>()?;
    let inputs = inputs
        .iter()
        .map(|path| escape_path(path))
        .collect::<Result<Vec<_>>>()?;
    let join_targets = |names: &[String], separator| names.join(separator).replace('%', "\\%");
    Ok(format!(
        "{}: {}\n\n{}{}",
        join_targets(&outputs, " "),
        inputs.join(" \\\n  "),
        join_targets(&inputs, ":\n"),
        if inputs.is_empty() { "" } else { ":\n" }
    ))
}

/// `path` as one file name in a Make rule.
fn escape_path(path: &Path) -> Result<String> {
    let text = path.to_string_lossy();
    let mut escaped = String::new();
    let mut backslash_count = 0;
    for character in text.chars() {
        // On Windows a colon follows a drive letter, which Make knows.
        let needs_quote =
            matches!(character, ' ' | '#' | '*' | '?' | '[') || character == ':' && !cfg!(windows);
        match character {
            '\n' | '\r' | '\t' | ';' | '|' => bail!(UsageError(format!(
                "{text}: Make cannot name a file that has {character:?} in its name; rename it"
            ))),
            '$' => escaped.push_str("$$"),
            // Make looks for assignments before it reads backslashes.
            '=' => escaped.push_str("$(strip =)"),
            // Make halves a run of backslashes before a quoted character, and keeps any other.
            _ if needs_quote => {
                escaped.push_str(&"\\".repeat(backslash_count + 1));
                escaped.push(character);
            }
            _ => escaped.push(character),
        }
        backslash_count = if character == '\\' {
            backslash_count + 1
        } else {
            0
        };
    }
    // A final backslash would quote the separator that follows it.
    anyhow::ensure!(
        backslash_count == 0,
        UsageError(format!(
            "{text}: Make cannot name a file whose name ends in a backslash; rename it"
        ))
    );
    Ok(escaped)
}
