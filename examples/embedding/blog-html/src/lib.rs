pub static BLOG: normalizer::Rules = normalizer::rules!("blog.rules");
