import type { PostItem } from "millrace";
import { useState } from "preact/hooks";
import { millrace } from "../session";

export function Composer({ replyTo, onPosted }: { replyTo?: string; onPosted: (item: PostItem) => void }) {
  const [text, setText] = useState("");
  const [sending, setSending] = useState(false);
  const label = replyTo ? "Write a reply" : "What is happening?";

  async function send(event: Event) {
    event.preventDefault();
    if (sending || !text.trim()) {
      return;
    }
    setSending(true);
    try {
      const { id } = await millrace.post("/v1/posts", { body: { text, reply_to: replyTo } });
      setText("");
      const { items } = await millrace.get("/v1/posts", { id: [id] });
      items.forEach(onPosted);
    } finally {
      setSending(false);
    }
  }

  return (
    <form class="composer" onSubmit={send}>
      <textarea
        aria-label={label}
        placeholder={label}
        dir="auto"
        maxLength={500}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && send(event)}
      />
      <button type="submit" class="primary" aria-disabled={sending || !text.trim()}>
        {replyTo ? "Reply" : "Post"}
      </button>
    </form>
  );
}
