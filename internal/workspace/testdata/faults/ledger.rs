// Panics or aborts in the way that its argument names.
use std::collections::HashMap;

#[inline(never)]
fn entry(rows: &Vec<u32>, at: usize) -> u32 {
    rows[at]
}

#[inline(never)]
fn tail(rows: &[u32], from: usize) -> &[u32] {
    &rows[from..]
}

#[inline(never)]
fn balance(accounts: &HashMap<u32, u32>) -> u32 {
    accounts[&7]
}

#[inline(never)]
fn reserve(size: usize) -> Vec<u8> {
    Vec::with_capacity(size)
}

fn main() {
    let far = std::env::args().count() + 5;
    match std::env::args().nth(1).unwrap().as_str() {
        "entry" => println!("{}", entry(&vec![1], far)),
        "tail" => println!("{:?}", tail(&[1], far)),
        "balance" => println!("{}", balance(&HashMap::new())),
        _ => println!("{}", reserve(far << 50).capacity()),
    }
}
