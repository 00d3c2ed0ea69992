package slipwaytest

import "encoding/json"

// Prompt is the params of auth/prompt.
type Prompt struct {
	Manager, Kind, Message string
	Echo                   bool
}

// Answers tells the service that the client can prompt, and has answer do so.
func (c *Client) Answers(answer func(Prompt) string) {
	c.mu.Lock()
	c.answer = answer
	c.mu.Unlock()
	c.Do("initialize", M{"capabilities": M{"prompts": true}})
}

func (c *Client) reply(question Message, answer func(Prompt) string) {
	var prompt Prompt
	if answer == nil || json.Unmarshal(question.Params, &prompt) != nil {
		c.T.Errorf("the service asked %s, though the client cannot prompt", question.Params)
		return
	}
	text := answer(prompt)
	c.sending.Lock()
	defer c.sending.Unlock()
	// The service may have gone meanwhile.
	_ = json.NewEncoder(c.stdin).Encode(M{"jsonrpc": "2.0", "id": question.ID, "result": M{"answer": text}})
}
