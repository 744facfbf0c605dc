//! Formatting tables as source code.

use super::table::Array;
use crate::Target;

/// The language of a data file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// Bytes in the target's order.
    Binary,
    /// A header for C99 or C++.
    C,
    /// An include file for 68000 assemblers.
    Motorola,
    /// An include file for NASM.
    Nasm,
    /// A Rust module.
    Rust,
}

/// One language's templates. `{...}` is a placeholder for a property of the file, constant or array.
pub(super) struct Templates {
    header: &'static str,
    constant: &'static str,
    array_start: &'static str,
    /// The prefix of a line of bytes, of words and of longs.
    line_prefixes: [&'static str; 3],
    hex_prefix: &'static str,
    line_end: &'static str,
    array_end: &'static str,
    footer: &'static str,
}

const C: Templates = Templates {
    header: "/* {title} */\n#ifndef {NAME}_DATA_H\n#define {NAME}_DATA_H\n\n#include <stdint.h>\n\n\
           /* Aligned for DMA; quiet if a table goes unused. Define it to choose a section too. */\n\
           #ifndef PALWEAVE_DATA\n#ifdef __GNUC__\n\
           #define PALWEAVE_DATA __attribute__((aligned(8), unused))\n\
           #else\n#define PALWEAVE_DATA\n#endif\n#endif\n\n",
    constant: "#define {NAME} {value}\n",
    array_start: "\n/* {description} */\nstatic const uint{bits}_t PALWEAVE_DATA {name}[{count}] = {\n",
    line_prefixes: ["    "; 3],
    hex_prefix: "0x",
    line_end: ",\n",
    array_end: "};\n",
    footer: "\n#endif\n",
};

/// No space follows a comma, because some 68000 assemblers treat it as the start of a comment.
const MOTOROLA: Templates = Templates {
    header: "; {title}\n\n",
    constant: "{NAME}\tequ\t{value}\n",
    array_start: "\n; {description}\n\teven\n{name}:\n",
    line_prefixes: ["\tdc.b\t", "\tdc.w\t", "\tdc.l\t"],
    hex_prefix: "$",
    line_end: "\n",
    array_end: "",
    footer: "\teven\n",
};

const NASM: Templates = Templates {
    array_start: "\n; {description}\n{name}:\n",
    line_prefixes: ["\tdb\t", "\tdw\t", "\tdd\t"],
    hex_prefix: "0x",
    footer: "",
    ..MOTOROLA
};

const RUST: Templates = Templates {
    header: "// {title}\n\n",
    constant: "#[allow(dead_code, missing_docs)]\npub const {NAME}: usize = {value};\n",
    array_start: "\n/// {description}\n#[allow(dead_code, clippy::unreadable_literal)]\n#[rustfmt::skip]\n\
           pub static {NAME}: [u{bits}; {count}] = [\n",
    array_end: "];\n",
    footer: "",
    ..C
};

impl Syntax {
    pub(super) fn get_templates(self) -> Option<&'static Templates> {
        match self {
            Self::Binary => None,
            Self::C => Some(&C),
            Self::Motorola => Some(&MOTOROLA),
            Self::Nasm => Some(&NASM),
            Self::Rust => Some(&RUST),
        }
    }
}

impl Templates {
    pub(super) fn format_source(
        &self,
        prefix: &str,
        target: &Target,
        constants: &[(String, usize)],
        arrays: &[Array],
    ) -> String {
        let fill_template = |template: &str, name: &str, substitutions: &[(&str, String)]| {
            let text = template.replace("{name}", name);
            let text = text.replace("{NAME}", &name.to_ascii_uppercase());
            (substitutions.iter()).fold(text, |text, (key, value)| text.replace(key, value))
        };
        let title = format!("Made by palweave for the {} target.", target.name);
        let mut text = fill_template(self.header, prefix, &[("{title}", title)]);
        for (name, value) in constants {
            let substitutions = [("{value}", value.to_string())];
            text += &fill_template(self.constant, &format!("{prefix}_{name}"), &substitutions);
        }
        for array in arrays.iter().filter(|array| !array.values.is_empty()) {
            let substitutions = [
                ("{description}", array.description.into()),
                ("{bits}", (8 * array.value_size).to_string()),
                ("{count}", array.values.len().to_string()),
            ];
            text += &fill_template(
                self.array_start,
                &format!("{prefix}_{}", array.name),
                &substitutions,
            );
            self.append_values(&mut text, array);
            text += self.array_end;
        }
        text + self.footer
    }

    fn append_values(&self, text: &mut String, array: &Array) {
        for line in array
            .values
            .chunks(if array.value_size == 4 { 8 } else { 16 })
        {
            text.push_str(self.line_prefixes[array.value_size / 2]);
            for value in line {
                text.push_str(self.hex_prefix);
                let get_digit = |n: usize| b"0123456789abcdef"[(value >> (4 * n)) as usize & 15];
                text.extend(
                    (0..2 * array.value_size)
                        .rev()
                        .map(get_digit)
                        .map(char::from),
                );
                text.push(',');
            }
            text.pop();
            text.push_str(self.line_end);
        }
    }
}
