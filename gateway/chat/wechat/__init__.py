"""WeChat, through Tencent's iLink bot protocol."""
