//! The `tie` line, by which controls keep their form.

use super::{Flags, flag};
use crate::compiler::Compiler;
use crate::compiler::diagnostics::Problem;
use crate::compiler::syntax::{Form, Item, NameList, Word};
use crate::tables::Tie;

/// The `tie` line of the nearest file that has one.
pub fn tie(compiler: &mut Compiler<'_>, flags: &Flags) -> Option<Tie> {
    let lines = Vec::from_iter(compiler.statements().filter_map(|statement| match &statement.form {
        Form::Tie { controls, owner, pointer, barrier } => {
            Some((statement.span, controls, owner, pointer, barrier))
        }
        _ => None,
    }));
    for of_file in lines.chunk_by(|one, next| one.0.file == next.0.file) {
        for &(span, ..) in &of_file[1..] {
            let message = format!("{} is this file's `tie` already", compiler.place(of_file[0].0));
            compiler.report(Problem::new(span, message).help("list all the controls in one line"));
        }
    }
    let &(span, controls, owner, pointer, barrier) = lines.first()?;
    let (mut controls, mut owner) = (controls.clone(), owner.clone());
    let (Some(reference), Some(id)) =
        (controls.items.last_mut().and_then(take_attribute), take_attribute(&mut owner))
    else {
        let help = "write it as in `tie input select[form] to form[id] while form_pointer until template`";
        compiler.report(
            Problem::new(span, "expected an attribute's name in brackets on either side of `to`").help(help),
        );
        return None;
    };
    [&reference, &id].into_iter().for_each(|name| compiler.expect_whole_name(name));
    let mut set = |list: &NameList| {
        let kinds = compiler.kinds(list);
        compiler.pool.set(kinds)
    };
    let (controls, barrier) = (set(&controls), set(barrier));
    let [reference, id] = [reference, id].map(|name| compiler.pool.string(&name.text.to_ascii_lowercase()));
    Some(Tie {
        controls,
        reference,
        owner: compiler.element(&owner)?,
        id,
        pointer: flag(compiler, flags, pointer)?,
        barrier,
    })
}

fn take_attribute(item: &mut Item) -> Option<Word> {
    item.tests
        .pop()
        .filter(|attribute| attribute.values.is_empty() && !attribute.written)
        .map(|attribute| attribute.name)
}
