// To the search engine, a word that starts with a dash is one to leave out. Here it is an option's name.
{
  const QUERY = 2; // the theme's number for this kind of message
  const post = Worker.prototype.postMessage;
  Worker.prototype.postMessage = function (message, ...rest) {
    if (message?.type === QUERY) message = { ...message, data: message.data.replace(/(^|\s)-+/g, "$1") };
    post.call(this, message, ...rest);
  };
}
