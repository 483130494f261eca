// Questions to the server, which knows the rules. The page has none of its own.

async function post(name, body, { headers, signal } = {}) {
  const options = { method: "POST", body, signal, headers: { "X-Hnefi": "1", ...headers } };
  const response = await fetch(`api/${name}`, options).catch(() => {
    throw new Error("the engine does not answer. Is hnefi serve still running?");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export const ask = async (name, question = {}) => (await post(name, JSON.stringify(question))).json();

/** One game of a file or of pasted text, or a list of its `games`. `rules` serve where it names none. */
export const readGames = async (bytes, rules, index) =>
  (await post("open", bytes, { headers: { "X-Rules": rules, ...(index >= 0 && { "X-Game": index }) } })).json();

/** Gives `tell` each line of a long answer. Aborting the signal stops the search behind it. */
export async function listen(name, question, signal, tell) {
  const response = await post(name, JSON.stringify(question), { signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part; !(part = await reader.read()).done; ) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    for (const line of lines.map((text) => JSON.parse(text))) {
      if (line.error) throw new Error(line.error);
      if (!signal.aborted) tell(line);
    }
  }
}
