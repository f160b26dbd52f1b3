//! Prints a post from standard input as the blog would publish it.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let post = std::io::read_to_string(std::io::stdin())?;
    print!("{}", blog_html::BLOG.normalize(&post)?);
    Ok(())
}
