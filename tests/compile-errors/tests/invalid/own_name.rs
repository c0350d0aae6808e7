use protocols::review::out;

fn submission() -> out::Submit {
    out::Submit { paper: "p1".into(), text: "…".into(), author: "someone else".into() }
}

fn main() {}
