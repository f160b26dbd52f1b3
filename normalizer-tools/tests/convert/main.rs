//! Markdown, text and cutting, in the library.

mod cutting;
mod forms;
mod rendered;

use fastrand::Rng;

/// Some of these pieces, with `¦` between them, in a random order.
fn soup(rng: &mut Rng, pieces: &str, most: usize) -> String {
    let pieces: Vec<_> = pieces.split('¦').collect();
    (0..rng.usize(1..=most)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
}

const TAGS: &str = "<p>¦</p>¦<div>¦</div>¦<b>¦</b>¦<i>¦</i>¦<s>¦</s>¦<code>¦</code>¦<a href=/x>¦</a>¦<br>¦<hr>¦<h2>¦</h2>\
    ¦<ul>¦</ul>¦<ol start=3>¦</ol>¦<li>¦<blockquote>¦</blockquote>¦<pre>¦</pre>¦<table>¦</table>¦<tr>¦<td>¦<th>";
