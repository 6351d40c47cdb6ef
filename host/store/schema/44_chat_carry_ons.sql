-- The waits for a reset that were asked for in a chat, until they are over. `told` is the note that the chat has.
CREATE TABLE chat_carry_ons (carry_on TEXT NOT NULL, channel TEXT NOT NULL, told TEXT NOT NULL, PRIMARY KEY (carry_on, channel));
