package row

type Audit struct{ By string }
